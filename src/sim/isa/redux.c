#include "sim/isa/redux.h"

#include "sim/isa/rule.h"

/* PTX ISA, "redux.sync": as min and max, +0 is above -0, and a number wins over a NaN unless .NaN is given. */
#define EXTREME(name, modifier_flags, kept_bits)                                                 \
    static uint64_t name(uint64_t a, uint64_t b, G_GNUC_UNUSED uint64_t c)                       \
    {                                                                                            \
        return f32_extreme(&(SbModifiers){.flags = (modifier_flags)}, (uint32_t)a & (kept_bits), \
                           (uint32_t)b & (kept_bits));                                           \
    }

EXTREME(minimum, 0, UINT32_MAX)
EXTREME(maximum, SB_MAXIMUM, UINT32_MAX)
EXTREME(minimum_abs, 0, ~SB_F32_SIGN)
EXTREME(maximum_abs, SB_MAXIMUM, ~SB_F32_SIGN)
EXTREME(minimum_nan, SB_KEEP_NAN, UINT32_MAX)
EXTREME(maximum_nan, SB_MAXIMUM | SB_KEEP_NAN, UINT32_MAX)
EXTREME(minimum_abs_nan, SB_KEEP_NAN, ~SB_F32_SIGN)
EXTREME(maximum_abs_nan, SB_MAXIMUM | SB_KEEP_NAN, ~SB_F32_SIGN)

static const struct {
    const char *pattern;
    uint64_t (*apply)(uint64_t a, uint64_t b, uint64_t c); /* NULL for that of the atomic with the same qualifiers */
} rules[] = {
    {"redux sync add|min|max s32|u32", NULL},
    {"redux sync and|or|xor b32", NULL},
    {"redux sync min f32", minimum},
    {"redux sync max f32", maximum},
    {"redux sync min abs f32", minimum_abs},
    {"redux sync max abs f32", maximum_abs},
    {"redux sync min NaN f32", minimum_nan},
    {"redux sync max NaN f32", maximum_nan},
    {"redux sync min abs NaN f32", minimum_abs_nan},
    {"redux sync max abs NaN f32", maximum_abs_nan},
};

static bool decode_as_atomic(const SbMnemonic *mnemonic, SbAtomicOp *op)
{
    g_autoptr(GString) atomic = g_string_new("atom");
    for (const SbWord *word = mnemonic->words + 1; word < mnemonic->words + mnemonic->count; word++)
        if (!sb_word_is(word, "sync"))
            g_string_append_printf(atomic, ".%.*s", (int)word->length, word->text);
    return sb_atomic_decode(atomic->str, false, op);
}

bool sb_redux_decode(const char *mnemonic, SbAtomicOp *op)
{
    SbMnemonic parsed;
    if (!sb_mnemonic_parse(mnemonic, "", &parsed))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (!sb_mnemonic_matches(&parsed, rules[i].pattern))
            continue;
        if (!rules[i].apply)
            return decode_as_atomic(&parsed, op);
        *op = (SbAtomicOp){.apply = rules[i].apply, .size = 4, .is_float = true, .commutes = true};
        return true;
    }
    return false;
}
