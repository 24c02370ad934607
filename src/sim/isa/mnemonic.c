#include "sim/isa/mnemonic.h"

static const struct {
    const char *word;
    uint32_t flags;
    uint8_t rounding, choice, combination;
} meanings[] = {
    {"rz", .rounding = SB_TOWARD_ZERO},
    {"rm", .rounding = SB_DOWNWARD},
    {"rp", .rounding = SB_UPWARD},
    {"rna", .rounding = SB_NEAREST_AWAY},
    {"rni", SB_INTEGRAL, .rounding = SB_NEAREST_EVEN},
    {"rzi", SB_INTEGRAL, .rounding = SB_TOWARD_ZERO},
    {"rmi", SB_INTEGRAL, .rounding = SB_DOWNWARD},
    {"rpi", SB_INTEGRAL, .rounding = SB_UPWARD},
    {"ftz", .flags = SB_FTZ},
    {"sat", .flags = SB_SAT},
    {"satfinite", .flags = SB_SATFINITE},
    {"relu", .flags = SB_RELU},
    {"NaN", .flags = SB_KEEP_NAN},
    {"xorsign", .flags = SB_XORSIGN},
    {"clamp", .flags = SB_CLAMP},
    {"shiftamt", .flags = SB_SHIFT_AMOUNT},
    {"add", .flags = SB_ACCUMULATE},
    {"max", .flags = SB_MAXIMUM},
    {"cc", .flags = SB_WRITES_CARRY},
    {"addc", .flags = SB_READS_CARRY},
    {"subc", .flags = SB_READS_CARRY},
    {"madc", .flags = SB_READS_CARRY},
    {"and", .combination = 0x8},
    {"or", .combination = 0xe},
    {"xor", .combination = 0x6},
    {"eq", .choice = SB_EQUAL},
    {"ne", .choice = SB_LESS | SB_GREATER},
    {"lt", .choice = SB_LESS},
    {"le", .choice = SB_LESS | SB_EQUAL},
    {"gt", .choice = SB_GREATER},
    {"ge", .choice = SB_GREATER | SB_EQUAL},
    {"lo", .choice = SB_LESS},
    {"ls", .choice = SB_LESS | SB_EQUAL},
    {"hi", SB_HIGH, .choice = SB_GREATER}, /* a product's high half, or "higher" */
    {"hs", .choice = SB_GREATER | SB_EQUAL},
    {"equ", .choice = SB_UNORDERED | SB_EQUAL},
    {"neu", .choice = SB_UNORDERED | SB_LESS | SB_GREATER},
    {"ltu", .choice = SB_UNORDERED | SB_LESS},
    {"leu", .choice = SB_UNORDERED | SB_LESS | SB_EQUAL},
    {"gtu", .choice = SB_UNORDERED | SB_GREATER},
    {"geu", .choice = SB_UNORDERED | SB_GREATER | SB_EQUAL},
    {"num", .choice = SB_LESS | SB_EQUAL | SB_GREATER},
    {"nan", .choice = SB_UNORDERED},
    {"finite", .choice = SB_CLASS_ZERO | SB_CLASS_SUBNORMAL | SB_CLASS_NORMAL},
    {"infinite", .choice = SB_CLASS_INFINITE},
    {"number", .choice = SB_CLASS_ZERO | SB_CLASS_SUBNORMAL | SB_CLASS_NORMAL | SB_CLASS_INFINITE},
    {"notanumber", .choice = SB_CLASS_NAN},
    {"normal", .choice = SB_CLASS_ZERO | SB_CLASS_NORMAL},
    {"subnormal", .choice = SB_CLASS_SUBNORMAL},
    {"f4e", .choice = SB_PRMT_F4E},
    {"b4e", .choice = SB_PRMT_B4E},
    {"rc8", .choice = SB_PRMT_RC8},
    {"ecl", .choice = SB_PRMT_ECL},
    {"ecr", .choice = SB_PRMT_ECR},
    {"rc16", .choice = SB_PRMT_RC16},
};

typedef struct {
    const char *words, *end; /* "rn|rz" */
    bool optional;
} Group;

/* Moves `pattern` past the group. */
static Group next_group(const char **pattern)
{
    const char *start = *pattern, *end = start + strcspn(start, " ");
    bool optional = *start == '[';
    *pattern = *end ? end + 1 : end;
    return (Group){start + optional, end - optional, optional};
}

static bool group_holds(Group group, const char *text, size_t length)
{
    for (const char *word = group.words; word < group.end;) {
        const char *end = word;
        while (end < group.end && *end != '|')
            end++;
        if ((size_t)(end - word) == length && memcmp(word, text, length) == 0)
            return true;
        word = end + 1;
    }
    return false;
}

bool sb_mnemonic_parse(const char *text, const char *ignored, SbMnemonic *mnemonic)
{
    Group skipped = next_group(&ignored);
    mnemonic->count = 0;
    for (;; text++) {
        size_t length = strcspn(text, ".");
        if (length == 0 || mnemonic->count == SB_MOST_WORDS)
            return false;
        if (mnemonic->count == 0 || !group_holds(skipped, text, strcspn(text, ".:")))
            mnemonic->words[mnemonic->count++] = (SbWord){text, length, sb_scalar_find(text, length)};
        text += length;
        if (!*text)
            return true;
    }
}

/* Takes the first word of `group` that is still `left`, unless it is a type that would overtake another. */
static bool take_word(const SbMnemonic *mnemonic, Group group, unsigned *left)
{
    bool passed_type = false;
    for (size_t i = 1; i < mnemonic->count; i++) {
        const SbWord *word = &mnemonic->words[i];
        if (!(*left >> i & 1) || (word->type && passed_type))
            continue;
        if (group_holds(group, word->text, word->length)) {
            *left &= ~(1U << i);
            return true;
        }
        passed_type |= word->type != NULL;
    }
    return false;
}

bool sb_mnemonic_matches(const SbMnemonic *mnemonic, const char *pattern)
{
    if (!group_holds(next_group(&pattern), mnemonic->words[0].text, mnemonic->words[0].length))
        return false;
    unsigned left = (1U << mnemonic->count) - 2;
    while (*pattern) {
        Group group = next_group(&pattern);
        if (!take_word(mnemonic, group, &left) && !group.optional)
            return false;
    }
    return left == 0;
}

bool sb_word_is(const SbWord *word, const char *text)
{
    return text[0] == word->text[0] && strncmp(text, word->text, word->length) == 0 && !text[word->length];
}

bool sb_mnemonic_has(const SbMnemonic *mnemonic, const char *word)
{
    for (size_t i = 0; i < mnemonic->count; i++)
        if (sb_word_is(&mnemonic->words[i], word))
            return true;
    return false;
}

static void expand(const char *prefix, const char *pattern, GPtrArray *mnemonics)
{
    if (!*pattern) {
        g_ptr_array_add(mnemonics, g_strdup(prefix));
        return;
    }
    Group group = next_group(&pattern);
    if (group.optional)
        expand(prefix, pattern, mnemonics);
    for (const char *word = group.words; word < group.end;) {
        int length = (int)strcspn(word, "|] ");
        g_autofree char *longer = g_strdup_printf("%s%s%.*s", prefix, *prefix ? "." : "", length, word);
        expand(longer, pattern, mnemonics);
        word += length + 1;
    }
}

void sb_pattern_expand(const char *pattern, GPtrArray *mnemonics)
{
    expand("", pattern, mnemonics);
}

SbModifiers sb_mnemonic_modifiers(const SbMnemonic *mnemonic)
{
    SbModifiers modifiers = {0};
    size_t type_count = 0;
    for (const SbWord *word = mnemonic->words; word < mnemonic->words + mnemonic->count; word++) {
        if (word->type) {
            for (size_t i = type_count++; i < G_N_ELEMENTS(modifiers.types); i++)
                modifiers.types[i] = word->type;
            continue;
        }
        for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++) {
            if (!sb_word_is(word, meanings[i].word))
                continue;
            modifiers.flags |= meanings[i].flags;
            modifiers.rounding |= meanings[i].rounding;
            modifiers.choice |= meanings[i].choice;
            modifiers.combination |= meanings[i].combination;
        }
    }
    return modifiers;
}
