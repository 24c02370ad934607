/* Comparisons and selections. A comparing loop gives 0 or 1; for a packed pair, the upper half's answer is bit 1.
 * The wrappers make the results of setp and set from that. */
#include "sim/isa/rule.h"

SB_INLINE uint32_t satisfies(const SbModifiers *modifiers, uint32_t less, uint32_t equal, uint32_t greater)
{
    uint32_t wanted = modifiers->choice, unordered = (less | equal | greater) ^ 1;
    return (less & wanted) | (equal & wanted >> 1) | (greater & wanted >> 2) | (unordered & wanted >> 3);
}

SB_INLINE uint32_t ordered(const SbModifiers *modifiers, uint32_t less, uint32_t equal)
{
    uint32_t wanted = modifiers->choice, if_greater = wanted >> 2 & 1;
    return if_greater ^ (-less & ((wanted & 1) ^ if_greater)) ^ (-equal & ((wanted >> 1 & 1) ^ if_greater));
}

SB_INLINE uint32_t signed_holds(const SbModifiers *modifiers, uint32_t a, uint32_t b)
{
    return ordered(modifiers, (int32_t)a < (int32_t)b, a == b);
}

SB_INLINE uint32_t float_holds(const SbModifiers *modifiers, float a, float b)
{
    return satisfies(modifiers, a<b, a == b, a> b);
}

SB_INLINE uint32_t f16_holds(const SbModifiers *modifiers, uint32_t a, uint32_t b)
{
    uint32_t flush = has(modifiers, SB_FTZ);
    return float_holds(modifiers, f16_widen(f16_flush(flush, a)), f16_widen(f16_flush(flush, b)));
}

SB_INLINE uint32_t bf16_holds(const SbModifiers *modifiers, uint32_t a, uint32_t b)
{
    return float_holds(modifiers, bf16_widen(a), bf16_widen(b));
}

/* The sources' type is the last: `second_type` for set, and for setp too, where it repeats the first. */
SB_BINARY(compare16, uint32_t, uint32_t, uint32_t,
          signed_holds(modifiers, extend32(second_type, a), extend32(second_type, b)));
SB_BINARY(compare_s32, uint32_t, uint32_t, uint32_t, signed_holds(modifiers, a, b));
SB_BINARY(compare_u32, uint32_t, uint32_t, uint32_t, ordered(modifiers, a < b, a == b));
SB_BINARY(compare64, uint32_t, uint64_t, uint64_t,
          ordered(modifiers, (a ^ second_type->sign) < (b ^ second_type->sign), a == b));
SB_BINARY(compare_f32, uint32_t, uint32_t, uint32_t,
          float_holds(modifiers, f32_operand(modifiers, a), f32_operand(modifiers, b)));
SB_BINARY(compare_f64, uint32_t, uint64_t, uint64_t,
          satisfies(modifiers, as_f64(a) < as_f64(b), as_f64(a) == as_f64(b), as_f64(a) > as_f64(b)));
SB_BINARY(compare_f16, uint32_t, uint32_t, uint32_t, f16_holds(modifiers, a, b));
SB_BINARY(compare_bf16, uint32_t, uint32_t, uint32_t, bf16_holds(modifiers, a, b));
SB_BINARY(compare_f16x2, uint32_t, uint32_t, uint32_t,
          f16_holds(modifiers, a, b) | f16_holds(modifiers, a >> 16, b >> 16) << 1);
SB_BINARY(compare_bf16x2, uint32_t, uint32_t, uint32_t,
          bf16_holds(modifiers, a, b) | bf16_holds(modifiers, a >> 16, b >> 16) << 1);

/* Two answers per lane, each combined with the third source: a pair's two, or else the answer and its opposite. */
static void compare_and_combine(const SbForm *form, const void *const *sources, uint32_t *first, uint32_t *second)
{
    _Alignas(32) uint32_t answers[SB_WARP_SIZE];
    form->modifiers.inner(form, (void *[]){answers}, sources);
    uint32_t table = form->modifiers.combination;
    bool packed = form->modifiers.types[1]->count == 2;
    for (int lane = 0; lane < SB_WARP_SIZE; lane++) {
        first[lane] = answers[lane] & 1;
        second[lane] = packed ? answers[lane] >> 1 : answers[lane] ^ 1;
        if (table) {
            uint32_t third = ((const uint32_t *)sources[2])[lane] & 1;
            first[lane] = table >> (2 * first[lane] + third) & 1;
            second[lane] = table >> (2 * second[lane] + third) & 1;
        }
    }
}

static void setp(const SbForm *form, void *const *destinations, const void *const *sources)
{
    if (!destinations[1] && !form->modifiers.combination && form->modifiers.types[1]->count == 1) {
        form->modifiers.inner(form, destinations, sources);
        return;
    }
    uint32_t first[SB_WARP_SIZE], second[SB_WARP_SIZE];
    compare_and_combine(form, sources, first, second);
    memcpy(destinations[0], first, sizeof first);
    if (destinations[1])
        memcpy(destinations[1], second, sizeof second);
}

static void set(const SbForm *form, void *const *destinations, const void *const *sources)
{
    uint32_t first[SB_WARP_SIZE], second[SB_WARP_SIZE], *results = destinations[0];
    compare_and_combine(form, sources, first, second);
    const SbScalar *type = form->modifiers.types[0];
    uint32_t truth =
        sb_scalar_is_float(type) ? (uint32_t)sb_scalar_encode(type, 1, SB_NEAREST_EVEN) : extend32(type, UINT32_MAX);
    bool packed = form->modifiers.types[1]->count == 2;
    for (int lane = 0; lane < SB_WARP_SIZE; lane++)
        results[lane] = packed ? pair(first[lane] * truth, second[lane] * truth) : first[lane] * truth;
}

SB_TERNARY(selp16, uint32_t, uint32_t, uint32_t, uint32_t, extend32(type, c ? a : b));
SB_TERNARY(selp32, uint32_t, uint32_t, uint32_t, uint32_t, c ? a : b);
SB_TERNARY(selp64, uint64_t, uint64_t, uint64_t, uint32_t, c ? a : b);

SB_BY_LANE(slct)
{
    bool is_float = sb_scalar_is_float(modifiers->types[1]);
    return (is_float ? f32_operand(modifiers, (uint32_t)lane->c) >= 0 : (int64_t)lane->c >= 0) ? lane->a : lane->b;
}

#define BITWISE " eq|ne [and|or|xor] "
#define SIGNED " eq|ne|lt|le|gt|ge [and|or|xor] "
#define UNSIGNED " eq|ne|lt|le|gt|ge|lo|ls|hi|hs [and|or|xor] "
#define FLOATING " eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan [and|or|xor] "
#define SELECTED "b16|u16|s16|b32|u32|s32|f32|b64|u64|s64|f64"

/* A rule for setp on `types`, and one for set, which gives `results`. */
#define SETP_AND_SET(relations, results, types, loop)                      \
    {"setp" relations types, "pred pred = T T", loop, .wrapper = setp},    \
    {                                                                      \
        "set" relations results " " types, "T = U U", loop, .wrapper = set \
    }

const SbRule sb_compare_rules[] = {
    SETP_AND_SET(SIGNED, "u32|s32|f32", "s32", &compare_s32),
    SETP_AND_SET(UNSIGNED, "u32|s32|f32", "u32", &compare_u32),
    SETP_AND_SET(BITWISE, "u32|s32|f32", "b32", &compare_u32),
    SETP_AND_SET(SIGNED, "u32|s32|f32", "s64", &compare64),
    SETP_AND_SET(UNSIGNED, "u32|s32|f32", "u64", &compare64),
    SETP_AND_SET(BITWISE, "u32|s32|f32", "b64", &compare64),
    SETP_AND_SET(SIGNED, "u32|s32|f32", "s16", &compare16),
    SETP_AND_SET(UNSIGNED, "u32|s32|f32", "u16", &compare16),
    SETP_AND_SET(BITWISE, "u32|s32|f32", "b16", &compare16),
    SETP_AND_SET(FLOATING "[ftz] ", "u32|s32|f32", "f32", &compare_f32),
    SETP_AND_SET(FLOATING, "u32|s32|f32", "f64", &compare_f64),
    SETP_AND_SET(FLOATING "[ftz] ", "u16|s16|u32|s32|f16", "f16", &compare_f16),
    SETP_AND_SET(FLOATING "[ftz] ", "u32|s32|f16x2", "f16x2", &compare_f16x2),
    SETP_AND_SET(FLOATING, "u16|s16|u32|s32|bf16", "bf16", &compare_bf16),
    SETP_AND_SET(FLOATING, "u32|s32|bf16x2", "bf16x2", &compare_bf16x2),

    {"selp b16|u16|s16", "T = T T pred", &selp16, .flow = SB_FLOW_SELECT},
    {"selp b32|u32|s32|f32", "T = T T pred", &selp32, .flow = SB_FLOW_SELECT},
    {"selp b64|u64|s64|f64", "T = T T pred", &selp64, .flow = SB_FLOW_SELECT},
    {"slct " SELECTED " s32", "T = T T U", &slct, .flow = SB_FLOW_SELECT},
    {"slct [ftz] " SELECTED " f32", "T = T T U", &slct, .flow = SB_FLOW_SELECT},
    {0},
};
