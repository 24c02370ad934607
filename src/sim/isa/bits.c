/* Logic, shifts, bit fields and byte permutations. */
#include "sim/isa/rule.h"

SB_BINARY(and32, uint32_t, uint32_t, uint32_t, (a & b) & (uint32_t)type->mask);
SB_BINARY(and64, uint64_t, uint64_t, uint64_t, (a & b));
SB_BINARY(or32, uint32_t, uint32_t, uint32_t, (a | b) & (uint32_t)type->mask);
SB_BINARY(or64, uint64_t, uint64_t, uint64_t, a | b);
SB_BINARY(xor32, uint32_t, uint32_t, uint32_t, (a ^ b) & (uint32_t)type->mask);
SB_BINARY(xor64, uint64_t, uint64_t, uint64_t, a ^ b);
SB_UNARY(not32, uint32_t, uint32_t, ~a &(uint32_t)type->mask);
SB_UNARY(not64, uint64_t, uint64_t, ~a);

SB_BY_LANE(cnot)
{
    return lane->a == 0;
}

SB_BY_LANE(lop3)
{
    uint64_t result = 0;
    for (unsigned row = 0; row < 8; row++)
        if (lane->d >> row & 1)
            result |= (row & 4 ? lane->a : ~lane->a) & (row & 2 ? lane->b : ~lane->b) & (row & 1 ? lane->c : ~lane->c);
    return result;
}

/* Shifts by the width or more are defined, unlike C's. */
SB_BINARY(shl32, uint32_t, uint32_t, uint32_t, pick32(b < 32, a << (b & 31), 0) & (uint32_t)type->mask);
SB_BINARY(shl64, uint64_t, uint64_t, uint32_t, pick64(b < 64, a << ((uint64_t)b & 63), 0));
SB_BINARY(shr_u32, uint32_t, uint32_t, uint32_t, pick32(b < 32, (a & (uint32_t)type->mask) >> (b & 31), 0));
SB_BINARY(shr_u64, uint64_t, uint64_t, uint32_t, pick64(b < 64, a >> ((uint64_t)b & 63), 0));
SB_BINARY(shr_s32, int32_t, uint32_t, uint32_t, (int32_t)extend32(type, a) >> MIN(b, 31));
SB_BINARY(shr_s64, int64_t, int64_t, uint32_t, a >> MIN(b, 63));

SB_INLINE uint64_t join(uint32_t low, uint32_t high)
{
    return (uint64_t)high << 32 | low;
}

/* A bit count under .clamp or .wrap. */
SB_INLINE uint32_t limited(const SbModifiers *modifiers, uint32_t count)
{
    return pick32(has(modifiers, SB_CLAMP), MIN(count, 32), count & 31);
}

SB_TERNARY(shf_left, uint32_t, uint32_t, uint32_t, uint32_t, join(a, b) << limited(modifiers, c) >> 32);
SB_TERNARY(shf_right, uint32_t, uint32_t, uint32_t, uint32_t, join(a, b) >> limited(modifiers, c));

/* A selector's low three bits pick a byte; its fourth spreads that byte's sign. */
SB_INLINE uint32_t select_byte(uint32_t a, uint32_t b, uint32_t selector)
{
    uint32_t byte = pick32(selector >> 2 & 1, b, a) >> (selector & 3) * 8 & 0xff;
    return pick32(selector >> 3 & 1, -(byte >> 7) & 0xff, byte);
}

SB_INLINE uint32_t permute(uint32_t a, uint32_t b, uint32_t selectors)
{
    return select_byte(a, b, selectors) | select_byte(a, b, selectors >> 4) << 8 |
           select_byte(a, b, selectors >> 8) << 16 | select_byte(a, b, selectors >> 12) << 24;
}

SB_TERNARY(prmt, uint32_t, uint32_t, uint32_t, uint32_t, permute(a, b, c));

SB_BY_LANE(prmt_mode)
{
    static const uint16_t selectors[][4] = {
        [SB_PRMT_F4E] = {0x3210, 0x4321, 0x5432, 0x6543}, [SB_PRMT_B4E] = {0x5670, 0x6701, 0x7012, 0x0123},
        [SB_PRMT_RC8] = {0x0000, 0x1111, 0x2222, 0x3333}, [SB_PRMT_ECL] = {0x3210, 0x3211, 0x3222, 0x3333},
        [SB_PRMT_ECR] = {0x0000, 0x1110, 0x2210, 0x3210}, [SB_PRMT_RC16] = {0x1010, 0x3232, 0x1010, 0x3232},
    };
    return permute((uint32_t)lane->a, (uint32_t)lane->b, selectors[modifiers->choice][lane->c & 3]);
}

static uint64_t low_bits(uint64_t count)
{
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

SB_INLINE uint32_t extract_u32(uint32_t a, uint32_t start, uint32_t length)
{
    return pick32(start < 32, a >> (start & 31), 0) & ~pick32(length < 32, UINT32_MAX << (length & 31), 0);
}

SB_TERNARY(bfe_u32, uint32_t, uint32_t, uint32_t, uint32_t, extract_u32(a, b & 0xff, c & 0xff));

/* PTX allows positions and lengths up to 255. Only the 32-bit instructions ignore the bits above. */
static uint64_t field_operand(const SbModifiers *modifiers, uint64_t value)
{
    return modifiers->types[0]->bits == 32 ? value & 0xff : value;
}

SB_BY_LANE(bfe)
{
    const SbScalar *type = modifiers->types[0];
    uint64_t start = field_operand(modifiers, lane->b), length = field_operand(modifiers, lane->c);
    if (length == 0)
        return 0;
    uint64_t inside = start < type->bits ? low_bits(MIN(length, type->bits - start)) : 0;
    bool negative = type->is_signed && lane->a >> MIN(start + length - 1, 63) & 1;
    return (lane->a >> (start & 63) & inside) | (negative ? ~inside : 0);
}

SB_BY_LANE(bfi)
{
    uint64_t start = field_operand(modifiers, lane->c), length = field_operand(modifiers, lane->d);
    if (start >= 64)
        return lane->b;
    uint64_t field = low_bits(length) << start;
    return (lane->b & ~field) | (lane->a << start & field);
}

SB_BY_LANE(bmsk)
{
    return low_bits(limited(modifiers, (uint32_t)lane->b)) << limited(modifiers, (uint32_t)lane->a);
}

SB_BY_LANE(szext)
{
    uint64_t mask = low_bits(limited(modifiers, (uint32_t)lane->b));
    const SbScalar field = {.mask = mask, .sign = modifiers->types[0]->is_signed ? mask ^ mask >> 1 : 0};
    return extend64(&field, lane->a);
}

SB_UNARY(popc32, uint32_t, uint32_t, __builtin_popcount(a));
SB_UNARY(popc64, uint32_t, uint64_t, __builtin_popcountll(a));
SB_UNARY(clz32, uint32_t, uint32_t, a ? __builtin_clz(a) : 32);
SB_UNARY(clz64, uint32_t, uint64_t, a ? __builtin_clzll(a) : 64);

SB_BY_LANE(bfind)
{
    const SbScalar *type = modifiers->types[0];
    uint64_t bits = lane->a & type->sign ? ~lane->a : lane->a;
    if (!bits)
        return UINT32_MAX;
    int position = 63 - __builtin_clzll(bits);
    return (uint64_t)(has(modifiers, SB_SHIFT_AMOUNT) ? type->bits - 1 - position : position);
}

SB_BY_LANE(brev)
{
    uint64_t bits = __builtin_bswap64(lane->a);
    bits = (bits & 0x0f0f0f0f0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f0f0f0f0f);
    bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
    bits = (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
    return bits >> (64 - modifiers->types[0]->bits);
}

/* The position of the c-th set bit of a, counting from bit b, downward if c is negative. */
SB_BY_LANE(fns)
{
    int64_t offset = (int64_t)lane->c, step = offset < 0 ? -1 : 1;
    if (offset == INT32_MIN) /* as the hardware has it */
        return 0;
    if (offset == 0)
        return lane->b < 32 && lane->a >> lane->b & 1 ? lane->b : UINT32_MAX;
    for (int64_t position = (int64_t)lane->b; position >= 0 && position < 32; position += step) {
        if (lane->a >> position & 1)
            offset -= step;
        if (offset == 0)
            return (uint64_t)position;
    }
    return UINT32_MAX;
}

#define MOVES_BITS(controls) .flow = SB_FLOW_MOVES_BITS, .control_sources = (controls)

enum { SECOND = 1 << 1, THIRD = 1 << 2, FOURTH = 1 << 3 };

const SbRule sb_bit_rules[] = {
    {"and pred|b16|b32", "T = T T", &and32, .flow = SB_FLOW_AND},
    {"and b64", "T = T T", &and64, .flow = SB_FLOW_AND},
    {"or pred|b16|b32", "T = T T", &or32, .flow = SB_FLOW_OR},
    {"or b64", "T = T T", &or64, .flow = SB_FLOW_OR},
    {"xor pred|b16|b32", "T = T T", &xor32, .flow = SB_FLOW_XOR},
    {"xor b64", "T = T T", &xor64, .flow = SB_FLOW_XOR},
    {"not pred|b16|b32", "T = T", &not32, .flow = SB_FLOW_XOR},
    {"not b64", "T = T", &not64, .flow = SB_FLOW_XOR},
    {"cnot b16|b32|b64", "T = T", .loop = &cnot},
    {"lop3 b32", "T = T T T u32", &lop3, .spread = sb_spread_in_place},

    {"shl b16|b32", "T = T u32", &shl32, MOVES_BITS(SECOND)},
    {"shl b64", "T = T u32", &shl64, MOVES_BITS(SECOND)},
    {"shr b16|u16|b32|u32", "T = T u32", &shr_u32, MOVES_BITS(SECOND)},
    {"shr b64|u64", "T = T u32", &shr_u64, MOVES_BITS(SECOND)},
    {"shr s16|s32", "T = T u32", &shr_s32, MOVES_BITS(SECOND)},
    {"shr s64", "T = T u32", &shr_s64, MOVES_BITS(SECOND)},
    {"shf l clamp|wrap b32", "T = T T u32", &shf_left, MOVES_BITS(THIRD)},
    {"shf r clamp|wrap b32", "T = T T u32", &shf_right, MOVES_BITS(THIRD)},
    {"prmt b32", "T = T T T", &prmt, MOVES_BITS(THIRD)},
    {"prmt b32 f4e|b4e|rc8|ecl|ecr|rc16", "T = T T T", &prmt_mode, MOVES_BITS(THIRD)},

    {"bfe u32", "T = T u32 u32", &bfe_u32, MOVES_BITS(SECOND | THIRD)},
    {"bfe s32|s64|u64", "T = T u32 u32", &bfe, MOVES_BITS(SECOND | THIRD)},
    {"bfi b32|b64", "T = T T u32 u32", &bfi, MOVES_BITS(THIRD | FOURTH)},
    {"szext clamp|wrap s32|u32", "T = T u32", &szext, MOVES_BITS(SECOND)},
    {"brev b32|b64", "T = T", &brev, MOVES_BITS(0)},
    {"bmsk clamp|wrap b32", "T = u32 u32", .loop = &bmsk},
    {"popc b32", "u32 = T", .loop = &popc32},
    {"popc b64", "u32 = T", .loop = &popc64},
    {"clz b32", "u32 = T", .loop = &clz32},
    {"clz b64", "u32 = T", .loop = &clz64},
    {"bfind [shiftamt] s32|u32|s64|u64", "u32 = T", .loop = &bfind},
    {"fns b32", "T = T u32 s32", .loop = &fns},
    {0},
};
