/* Integer arithmetic. It is done unsigned wherever it may wrap. */
#include "sim/isa/rule.h"

typedef unsigned __int128 Wide;

SB_BINARY(add16, uint32_t, uint32_t, uint32_t, extend32(type, a + b));
SB_BINARY(add32, uint32_t, uint32_t, uint32_t, a + b);
SB_BINARY(add64, uint64_t, uint64_t, uint64_t, a + b);
SB_BINARY(add16x2, uint32_t, uint32_t, uint32_t, pair(a + b, (a >> 16) + (b >> 16)));
SB_BINARY(sub32, uint32_t, uint32_t, uint32_t, extend32(type, a - b));
SB_BINARY(sub64, uint64_t, uint64_t, uint64_t, a - b);
SB_UNARY(neg32, uint32_t, uint32_t, extend32(type, -a));
SB_UNARY(neg64, uint64_t, uint64_t, -a);
SB_UNARY(abs32, uint32_t, uint32_t, extend32(type, pick32(extend32(type, a) >> 31, -a, a)));
SB_UNARY(abs64, uint64_t, uint64_t, pick64(a >> 63, -a, a));

SB_BINARY(mul32, uint32_t, uint32_t, uint32_t, extend32(type, (a * b)));
SB_BINARY(mul64, uint64_t, uint64_t, uint64_t, (a * b));
SB_BINARY(mul_wide16, uint32_t, uint32_t, uint32_t, extend32(type, a) * extend32(type, b));
SB_BINARY(mul_wide_s32, int64_t, int32_t, int32_t, ((int64_t)a * b));
SB_BINARY(mul_wide_u32, uint64_t, uint32_t, uint32_t, ((uint64_t)a * b));
SB_BINARY(mul_high_s32, int32_t, int32_t, int32_t, ((int64_t)a * b) >> 32);
SB_BINARY(mul_high_u32, uint32_t, uint32_t, uint32_t, ((uint64_t)a * b) >> 32);
SB_TERNARY(mad16, uint32_t, uint32_t, uint32_t, uint32_t, extend32(type, (a * b) + c));
SB_TERNARY(mad32, uint32_t, uint32_t, uint32_t, uint32_t, (a * b) + c);
SB_TERNARY(mad64, uint64_t, uint64_t, uint64_t, uint64_t, (a * b) + c);
SB_TERNARY(mad_wide16, uint32_t, uint32_t, uint32_t, uint32_t, extend32(type, a) * extend32(type, b) + c);
SB_TERNARY(mad_wide_s32, uint64_t, int32_t, int32_t, uint64_t, (uint64_t)((int64_t)a *b) + c);
SB_TERNARY(mad_wide_u32, uint64_t, uint32_t, uint32_t, uint64_t, ((uint64_t)a * b) + c);

/* Flipping the sign bit makes an unsigned comparison order signed numbers. */
SB_INLINE uint32_t extreme32(const SbModifiers *modifiers, const SbScalar *type, uint32_t a, uint32_t b)
{
    uint32_t mask = (uint32_t)type->mask, sign = (uint32_t)type->sign;
    uint32_t less = ((a & mask) ^ sign) < ((b & mask) ^ sign);
    uint32_t result = extend32(type, pick32(less ^ has(modifiers, SB_MAXIMUM), a, b));
    return pick32(has(modifiers, SB_RELU) & result >> 31, 0, result);
}

SB_BINARY(min_max32, uint32_t, uint32_t, uint32_t, extreme32(modifiers, type, a, b));
SB_BINARY(min_max16x2, uint32_t, uint32_t, uint32_t,
          pair(extreme32(modifiers, type, a, b), extreme32(modifiers, type, a >> 16, b >> 16)));
SB_BINARY(min_max64, uint64_t, uint64_t, uint64_t,
          pick64(((a ^ type->sign) < (b ^ type->sign)) ^ has(modifiers, SB_MAXIMUM), a, b));

/* PTX leaves division by zero open; the hardware sets every bit. Dividing by -1 must not trap the host. */
SB_INLINE uint64_t divide(const SbScalar *type, uint64_t a, uint64_t b)
{
    if (b == 0)
        return UINT64_MAX;
    if (!type->is_signed)
        return a / b;
    return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

/* A double holds the quotient of 32-bit numbers closely enough to truncate, and divides several lanes at once. */
SB_INLINE uint32_t divide_s32(int32_t a, int32_t b)
{
    uint32_t special = (b == 0) | (b == -1);
    int32_t quotient = (int32_t)((double)a / (int32_t)pick32(special, 1, (uint32_t)b));
    return pick32(special, pick32(b == 0, UINT32_MAX, -(uint32_t)a), (uint32_t)quotient);
}

SB_BINARY(div_s32, uint32_t, int32_t, int32_t, divide_s32(a, b));
SB_BINARY(rem_s32, uint32_t, int32_t, int32_t,
          pick32(b == 0, UINT32_MAX, (uint32_t)a - divide_s32(a, b) * (uint32_t)b));
SB_BINARY(div_u32, uint32_t, uint32_t, uint32_t, b ? a / b : UINT32_MAX);
SB_BINARY(rem_u32, uint32_t, uint32_t, uint32_t, b ? a % b : UINT32_MAX);

SB_BY_LANE(div_any)
{
    return divide(modifiers->types[0], lane->a, lane->b);
}

SB_BY_LANE(rem_any)
{
    return lane->b ? lane->a - divide(modifiers->types[0], lane->a, lane->b) * lane->b : UINT64_MAX;
}

/* The sum of a, b and the carry, with .sat and .cc. */
static uint64_t accumulate(const SbModifiers *modifiers, uint64_t a, uint64_t b, bool *carry)
{
    const SbScalar *type = modifiers->types[0];
    if (has(modifiers, SB_SAT))
        return (uint64_t)CLAMP((int64_t)(a + b), INT32_MIN, INT32_MAX);
    Wide sum = (Wide)(a & type->mask) + (b & type->mask) + *carry;
    *carry = sum >> type->bits;
    return (uint64_t)sum;
}

SB_BY_LANE(add_any)
{
    return accumulate(modifiers, lane->a, lane->b, &lane->carry);
}

/* The hardware adds the complement, so its flag is set when nothing was borrowed. */
SB_BY_LANE(sub_any)
{
    if (has(modifiers, SB_SAT))
        return accumulate(modifiers, lane->a, -lane->b, &lane->carry);
    lane->carry |= !has(modifiers, SB_READS_CARRY);
    return accumulate(modifiers, lane->a, ~lane->b, &lane->carry);
}

SB_BY_LANE(mad_any)
{
    const SbScalar *type = modifiers->types[0];
    Wide product = type->is_signed ? (Wide)((__int128)(int64_t)lane->a * (int64_t)lane->b) : (Wide)lane->a * lane->b;
    uint64_t half = (uint64_t)(has(modifiers, SB_HIGH) ? product >> type->bits : product);
    return accumulate(modifiers, extend64(type, half), lane->c, &lane->carry);
}

SB_BY_LANE(mad24)
{
    const SbScalar *type = modifiers->types[0];
    const SbScalar factor = {.mask = 0xffffff, .sign = type->sign >> 8};
    uint64_t product = extend64(&factor, lane->a) * extend64(&factor, lane->b);
    return accumulate(modifiers, extend64(type, has(modifiers, SB_HIGH) ? product >> 16 : product), lane->c,
                      &lane->carry);
}

SB_BY_LANE(sad)
{
    bool less = modifiers->types[0]->is_signed ? (int64_t)lane->a < (int64_t)lane->b : lane->a < lane->b;
    return lane->c + (less ? lane->b - lane->a : lane->a - lane->b);
}

/* The low `bits` of `word`, extended by the sign of a 32-bit type. */
SB_INLINE uint32_t part(const SbScalar *type, uint32_t word, unsigned bits)
{
    uint32_t sign = (uint32_t)type->sign >> (32 - bits);
    return ((word & (UINT32_MAX >> (32 - bits))) ^ sign) - sign;
}

SB_INLINE uint32_t dot4(const SbScalar *a_type, const SbScalar *b_type, uint32_t a, uint32_t b)
{
    return part(a_type, a, 8) * part(b_type, b, 8) + part(a_type, a >> 8, 8) * part(b_type, b >> 8, 8) +
           part(a_type, a >> 16, 8) * part(b_type, b >> 16, 8) + part(a_type, a >> 24, 8) * part(b_type, b >> 24, 8);
}

SB_INLINE uint32_t dot2(const SbScalar *a_type, const SbScalar *b_type, uint32_t a, uint32_t b)
{
    return part(a_type, a, 16) * part(b_type, b, 8) + part(a_type, a >> 16, 16) * part(b_type, b >> 8, 8);
}

SB_TERNARY(dp4a, uint32_t, uint32_t, uint32_t, uint32_t, c + dot4(type, second_type, a, b));
SB_TERNARY(dp2a, uint32_t, uint32_t, uint32_t, uint32_t,
           c + dot2(type, second_type, a, b >> 16 * has(modifiers, SB_HIGH)));

#define NARROW "s16|u16|s32|u32"
#define ANY NARROW "|s64|u64"
#define CARRIED "s32|u32|s64|u64"

const SbRule sb_integer_rules[] = {
    {"add s32|u32", "T = T T", &add32, .spread = sb_spread_upward},
    {"add s64|u64", "T = T T", &add64, .spread = sb_spread_upward},
    {"add s16|u16", "T = T T", &add16, .spread = sb_spread_upward},
    {"add s16x2|u16x2", "T = T T", .loop = &add16x2},
    {"add sat s32", "T = T T", .loop = &add_any},
    {"add cc " CARRIED, "T = T T", .loop = &add_any},
    {"addc [cc] " CARRIED, "T = T T", .loop = &add_any},
    {"sub " NARROW, "T = T T", &sub32, .spread = sb_spread_upward},
    {"sub s64|u64", "T = T T", &sub64, .spread = sb_spread_upward},
    {"sub sat s32", "T = T T", .loop = &sub_any},
    {"sub cc " CARRIED, "T = T T", .loop = &sub_any},
    {"subc [cc] " CARRIED, "T = T T", .loop = &sub_any},
    {"neg s16|s32", "T = T", .loop = &neg32},
    {"neg s64", "T = T", .loop = &neg64},
    {"abs s16|s32", "T = T", .loop = &abs32},
    {"abs s64", "T = T", .loop = &abs64},

    {"mul lo " NARROW, "T = T T", &mul32, .spread = sb_spread_upward},
    {"mul lo s64|u64", "T = T T", &mul64, .spread = sb_spread_upward},
    {"mul wide s16|u16", "W = T T", .loop = &mul_wide16},
    {"mul wide s32", "W = T T", .loop = &mul_wide_s32},
    {"mul wide u32", "W = T T", .loop = &mul_wide_u32},
    {"mul hi s32", "T = T T", .loop = &mul_high_s32},
    {"mul hi u32", "T = T T", .loop = &mul_high_u32},
    {"mul hi " ANY, "T = T T", .loop = &mad_any},
    {"mad lo s32|u32", "T = T T T", &mad32, .spread = sb_spread_upward},
    {"mad lo s64|u64", "T = T T T", &mad64, .spread = sb_spread_upward},
    {"mad lo s16|u16", "T = T T T", &mad16, .spread = sb_spread_upward},
    {"mad wide s16|u16", "W = T T W", .loop = &mad_wide16},
    {"mad wide s32", "W = T T W", .loop = &mad_wide_s32},
    {"mad wide u32", "W = T T W", .loop = &mad_wide_u32},
    {"mad hi " ANY, "T = T T T", .loop = &mad_any},
    {"mad hi sat s32", "T = T T T", .loop = &mad_any},
    {"mad lo|hi cc " CARRIED, "T = T T T", .loop = &mad_any},
    {"madc lo|hi [cc] " CARRIED, "T = T T T", .loop = &mad_any},
    {"mul24 lo|hi s32|u32", "T = T T", .loop = &mad24},
    {"mad24 lo|hi s32|u32", "T = T T T", .loop = &mad24},
    {"mad24 hi sat s32", "T = T T T", .loop = &mad24},

    {"div s32", "T = T T", .loop = &div_s32},
    {"div u32", "T = T T", .loop = &div_u32},
    {"div " ANY, "T = T T", .loop = &div_any},
    {"rem s32", "T = T T", .loop = &rem_s32},
    {"rem u32", "T = T T", .loop = &rem_u32},
    {"rem " ANY, "T = T T", .loop = &rem_any},

    {"min|max " NARROW, "T = T T", .loop = &min_max32},
    {"min|max relu s32", "T = T T", .loop = &min_max32},
    {"min|max s64|u64", "T = T T", .loop = &min_max64},
    {"min|max u16x2", "T = T T", .loop = &min_max16x2},
    {"min|max [relu] s16x2", "T = T T", .loop = &min_max16x2},

    {"sad " ANY, "T = T T T", .loop = &sad},
    {"dp4a s32|u32 s32|u32", "b32 = T U b32", .loop = &dp4a},
    {"dp2a lo|hi s32|u32 s32|u32", "b32 = T U b32", .loop = &dp2a},
    {0},
};
