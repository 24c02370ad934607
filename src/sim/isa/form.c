/* Finds a mnemonic's rule, and makes a form from it. */
#include <fenv.h>

#include "sim/isa/catalog.h"
#include "sim/isa/hot.h"
#include "sim/isa/rule.h"

static const SbRule *const families[] = {
    sb_integer_rules, sb_bit_rules,         sb_compare_rules, sb_float_rules,     sb_convert_rules,
    sb_half_rules,    sb_approximate_rules, sb_video_rules,   sb_blackwell_rules,
};

static SbOperandType operand_type(const SbModifiers *modifiers, const char *name, size_t length)
{
    bool wide = *name == 'W';
    const SbScalar *type = length > 1 ? sb_scalar_find(name, length) : modifiers->types[wide ? 0 : *name - 'T'];
    return (SbOperandType){
        .bits = type->bits * type->count * (wide ? 2 : 1),
        .is_float = sb_scalar_is_float(type) && type->bits >= 32 && type->count == 1,
        .is_signed = type->is_signed && type->count == 1,
    };
}

static void read_operands(const char *operands, SbForm *form)
{
    bool past_destinations = false;
    while (*operands) {
        size_t length = strcspn(operands, " ");
        if (*operands == '=')
            past_destinations = true;
        else if (past_destinations)
            form->sources[form->source_count++] = operand_type(&form->modifiers, operands, length);
        else
            form->destinations[form->destination_count++] = operand_type(&form->modifiers, operands, length);
        operands += length + (operands[length] != '\0');
    }
    if (form->modifiers.combination && form->modifiers.choice)
        form->sources[form->source_count++] = (SbOperandType){.bits = 1};
}

static SbForm make_form(const SbRule *rule, const SbMnemonic *mnemonic, bool accelerated)
{
    SbModifiers modifiers = sb_mnemonic_modifiers(mnemonic);
    modifiers.inner = accelerated ? rule->loop->accelerated : rule->loop->portable;
    SbForm form = {
        .execute = rule->wrapper ? rule->wrapper : modifiers.inner,
        .reads_carry = has(&modifiers, SB_READS_CARRY),
        .writes_carry = has(&modifiers, SB_WRITES_CARRY),
        .flow = rule->flow,
        .control_sources = rule->control_sources,
        .modifiers = modifiers,
    };
    read_operands(rule->operands, &form);
    bool is_packed = form.destination_count == 1 && !modifiers.combination &&
                     (modifiers.types[0]->count == 2 || modifiers.types[1]->count == 2);
    form.spread = is_packed ? sb_spread_within_halves : rule->spread;
    return form;
}

static bool decode(const char *text, size_t source_count, bool accelerated, SbForm *form)
{
    SbMnemonic mnemonic;
    if (!sb_mnemonic_parse(text, "", &mnemonic))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        for (const SbRule *rule = families[i]; rule->pattern; rule++) {
            if (!sb_mnemonic_matches(&mnemonic, rule->pattern))
                continue;
            *form = make_form(rule, &mnemonic, accelerated);
            if (form->source_count == source_count)
                return true;
        }
    }
    return false;
}

bool sb_form_decode(const char *mnemonic, size_t source_count, SbForm *form)
{
    return decode(mnemonic, source_count, sb_host_has_avx2(), form);
}

bool sb_form_decode_portable(const char *mnemonic, size_t source_count, SbForm *form)
{
    return decode(mnemonic, source_count, false, form);
}

static void list_family(const SbRule *rules, GPtrArray *mnemonics)
{
    for (const SbRule *rule = rules; rule->pattern; rule++)
        sb_pattern_expand(rule->pattern, mnemonics);
}

void sb_form_list(GPtrArray *mnemonics)
{
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        if (families[i] != sb_blackwell_rules)
            list_family(families[i], mnemonics);
}

void sb_form_list_blackwell(GPtrArray *mnemonics)
{
    list_family(sb_blackwell_rules, mnemonics);
}

/* The call through a pointer keeps the compiler from moving arithmetic across the change of mode. */
void sb_with_rounding(const SbForm *form, void *const *destinations, const void *const *sources)
{
    static const int modes[] = {[SB_TOWARD_ZERO] = FE_TOWARDZERO, [SB_DOWNWARD] = FE_DOWNWARD, [SB_UPWARD] = FE_UPWARD};
    bool directed = form->modifiers.rounding != SB_NEAREST_EVEN;
    if (directed)
        fesetround(modes[form->modifiers.rounding]);
    form->modifiers.inner(form, destinations, sources);
    if (directed)
        fesetround(FE_TONEAREST);
}

static uint64_t extend(SbOperandType type, uint64_t bits)
{
    unsigned spare = 64 - type.bits;
    return type.is_signed ? (uint64_t)((int64_t)(bits << spare) >> spare) : bits << spare >> spare;
}

void sb_each_lane(const SbForm *form, void *const *destinations, const void *const *sources, SbLaneFunction *function)
{
    uint64_t rows[4][SB_WARP_SIZE] = {0};
    for (unsigned i = 0; i < form->source_count; i++)
        for (int lane = 0; lane < SB_WARP_SIZE; lane++)
            rows[i][lane] = form->sources[i].bits == 64
                                ? ((const uint64_t *)sources[i])[lane]
                                : extend(form->sources[i], ((const uint32_t *)sources[i])[lane]);
    for (int lane = 0; lane < SB_WARP_SIZE; lane++) {
        SbLane values = {rows[0][lane], rows[1][lane], rows[2][lane], rows[3][lane],
                         form->reads_carry && ((const uint32_t *)sources[form->source_count])[lane]};
        uint64_t result = extend(form->destinations[0], function(&form->modifiers, &values));
        if (form->destinations[0].bits == 64)
            ((uint64_t *)destinations[0])[lane] = result;
        else
            ((uint32_t *)destinations[0])[lane] = (uint32_t)result;
        if (form->writes_carry)
            ((uint32_t *)destinations[1])[lane] = values.carry;
    }
}
