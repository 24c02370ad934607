/* How computing instructions are defined: a rule ties a pattern of mnemonics to a loop over a warp's lanes. */
#pragma once

#include "sim/isa/hot.h"
#include "sim/isa/mnemonic.h"

/* One loop, compiled for any host and again for x86-64 with AVX2 and FMA. Both give the same bits. */
typedef struct {
    SbExecute *portable, *accelerated;
} SbLoop;

typedef struct {
    const char *pattern;
    /* "pred = T T": types by name, or T, U and V for the mnemonic's first, second and third, and W for twice T. */
    const char *operands;
    const SbLoop *loop;
    SbExecute *wrapper; /* if set, runs in the loop's place, and finds it in `modifiers.inner` */
    SbFlow flow;
    uint8_t control_sources;
    SbExecute *spread; /* forms on packed pairs get theirs unasked */
} SbRule;

/* Each ends with an empty rule. The first that matches applies, so a fast special case precedes the general one. */
extern const SbRule sb_integer_rules[], sb_bit_rules[], sb_float_rules[], sb_half_rules[], sb_approximate_rules[],
    sb_compare_rules[], sb_convert_rules[], sb_video_rules[];
/* Forms that no recording can hold: see catalog.h. */
extern const SbRule sb_blackwell_rules[];

#define SB_ROUNDINGS "rn|rz|rm|rp"

/* A wrapper that puts the host in the form's rounding mode. */
SbExecute sb_with_rounding;

/* For SbForm.spread. An undefined bit reaches the same bit of the result; also those above it; or its half of a pair.
 */
SbExecute sb_spread_in_place, sb_spread_upward, sb_spread_within_halves;

SB_INLINE uint32_t has(const SbModifiers *modifiers, uint32_t flag)
{
    return (modifiers->flags & flag) != 0;
}

SB_INLINE float f32_operand(const SbModifiers *modifiers, uint32_t bits)
{
    return as_f32(f32_flush(has(modifiers, SB_FTZ), bits));
}

/* min or max, with .NaN and .xorsign.abs. A number wins over a NaN, and -0 is below +0. */
SB_INLINE uint32_t f32_extreme(const SbModifiers *modifiers, uint32_t a, uint32_t b)
{
    uint32_t signs = pick32(has(modifiers, SB_XORSIGN), SB_F32_SIGN, 0), sign = (a ^ b) & signs;
    a &= ~signs;
    b &= ~signs;
    uint32_t less = (int32_t)(a ^ -(a >> 31) >> 1) < (int32_t)(b ^ -(b >> 31) >> 1);
    uint32_t a_is_nan = f32_is_nan(a), b_is_nan = f32_is_nan(b);
    uint32_t takes_a = b_is_nan | (~a_is_nan & (less ^ has(modifiers, SB_MAXIMUM)));
    uint32_t is_nan = (a_is_nan & b_is_nan) | (has(modifiers, SB_KEEP_NAN) & (a_is_nan | b_is_nan));
    return pick32(is_nan, SB_F32_NAN, pick32(takes_a, a, b) | sign);
}

/* Vector loops. `expression` gives one lane's result from its sources `a`, `b` and `c`, the `modifiers`, and the
 * mnemonic's first two types, `type` and `second_type`. These are copies and the result is buffered, so that the
 * compiler need not fear aliases. */
#define SB_UNARY(name, Result, A, expression) SB_LOOP(name, Result, SB_SOURCE(A, a, 0), expression)
#define SB_BINARY(name, Result, A, B, expression) \
    SB_LOOP(name, Result, SB_SOURCE(A, a, 0) SB_SOURCE(B, b, 1), expression)
#define SB_TERNARY(name, Result, A, B, C, expression) \
    SB_LOOP(name, Result, SB_SOURCE(A, a, 0) SB_SOURCE(B, b, 1) SB_SOURCE(C, c, 2), expression)

#define SB_SOURCE(Type, variable, index) const Type variable = ((const Type *)sources[index])[lane];

#define SB_LOOP_FUNCTION(name, Result, loads, expression)                                            \
    static void name(const SbForm *form, void *const *destinations, const void *const *sources)      \
    {                                                                                                \
        const SbModifiers modifiers_copy = form->modifiers;                                          \
        const SbScalar type_copy = *modifiers_copy.types[0], second_copy = *modifiers_copy.types[1]; \
        G_GNUC_UNUSED const SbModifiers *modifiers = &modifiers_copy;                                \
        G_GNUC_UNUSED const SbScalar *type = &type_copy, *second_type = &second_copy;                \
        Result results[SB_WARP_SIZE];                                                                \
        _Pragma("GCC unroll 4") for (int lane = 0; lane < SB_WARP_SIZE; lane++)                      \
        {                                                                                            \
            loads results[lane] = (Result)(expression);                                              \
        }                                                                                            \
        sb_copy_vectors(destinations[0], results, sizeof results);                                   \
    }

#ifdef __x86_64__
#define SB_ACCELERATED __attribute__((target("avx2,fma")))
#else
#define SB_ACCELERATED
#endif

#define SB_LOOP(name, Result, loads, expression)                       \
    SB_LOOP_FUNCTION(name##_portable, Result, loads, expression)       \
    SB_ACCELERATED SB_LOOP_FUNCTION(name##_accelerated, Result, loads, \
                                    expression) static const SbLoop name = {name##_portable, name##_accelerated}

/* Scalar loops, for rare forms of any width. Sources arrive extended by their types' signs. */
typedef struct {
    uint64_t a, b, c, d;
    bool carry; /* in and out */
} SbLane;

typedef uint64_t SbLaneFunction(const SbModifiers *modifiers, SbLane *lane);

void sb_each_lane(const SbForm *form, void *const *destinations, const void *const *sources, SbLaneFunction *function);

/* Begins the definition of an SbLaneFunction, and makes the loop `name` from it. */
#define SB_BY_LANE(name)                                                                               \
    static SbLaneFunction name##_lane;                                                                 \
    static void name##_loop(const SbForm *form, void *const *destinations, const void *const *sources) \
    {                                                                                                  \
        sb_each_lane(form, destinations, sources, name##_lane);                                        \
    }                                                                                                  \
    static const SbLoop name = {name##_loop, name##_loop};                                             \
    static uint64_t name##_lane(G_GNUC_UNUSED const SbModifiers *modifiers, SbLane *lane)
