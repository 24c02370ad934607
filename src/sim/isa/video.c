/* The video instructions, on whole registers: the SIMD intrinsics and CUB write no byte selectors. */
#include <stdlib.h>

#include "sim/isa/rule.h"

typedef int64_t Operation(const SbModifiers *modifiers, int64_t a, int64_t b);

static int64_t sum(G_GNUC_UNUSED const SbModifiers *modifiers, int64_t a, int64_t b)
{
    return a + b;
}

static int64_t difference(G_GNUC_UNUSED const SbModifiers *modifiers, int64_t a, int64_t b)
{
    return a - b;
}

static int64_t distance(G_GNUC_UNUSED const SbModifiers *modifiers, int64_t a, int64_t b)
{
    return llabs(a - b);
}

static int64_t average(G_GNUC_UNUSED const SbModifiers *modifiers, int64_t a, int64_t b)
{
    return (a + b + (a + b >= 0)) >> 1;
}

static int64_t smaller(G_GNUC_UNUSED const SbModifiers *modifiers, int64_t a, int64_t b)
{
    return MIN(a, b);
}

static int64_t larger(G_GNUC_UNUSED const SbModifiers *modifiers, int64_t a, int64_t b)
{
    return MAX(a, b);
}

static int64_t holds(const SbModifiers *modifiers, int64_t a, int64_t b)
{
    return (modifiers->choice & (a < b ? SB_LESS : a == b ? SB_EQUAL : SB_GREATER)) != 0;
}

static int64_t shift_amount(const SbModifiers *modifiers, int64_t b)
{
    return has(modifiers, SB_CLAMP) ? MIN(b, 32) : b & 31;
}

static int64_t shifted_left(const SbModifiers *modifiers, int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a << shift_amount(modifiers, b));
}

static int64_t shifted_right(const SbModifiers *modifiers, int64_t a, int64_t b)
{
    return a >> shift_amount(modifiers, b);
}

/* `type` is s32 or u32, and only lends its sign to parts of `bits` bits. */
static SbScalar part_type(const SbScalar *type, unsigned bits)
{
    return (SbScalar){.mask = type->mask >> (32 - bits), .sign = type->sign >> (32 - bits)};
}

static uint64_t on_parts(const SbModifiers *modifiers, const SbLane *lane, unsigned bits, Operation *operation)
{
    const SbScalar *const *source_types = modifiers->types + (operation != holds); /* vset names no result type */
    SbScalar result_type = part_type(modifiers->types[0], bits);
    SbScalar a_type = part_type(source_types[0], bits), b_type = part_type(source_types[1], bits);
    uint64_t packed = 0, total = lane->c;
    for (unsigned shift = 0; shift < 32; shift += bits) {
        int64_t value = operation(modifiers, (int64_t)extend64(&a_type, lane->a >> shift),
                                  (int64_t)extend64(&b_type, lane->b >> shift));
        if (has(modifiers, SB_SAT))
            value = CLAMP(value, -(int64_t)result_type.sign, (int64_t)(result_type.mask - result_type.sign));
        packed |= ((uint64_t)value & result_type.mask) << shift;
        total += (uint64_t)value;
    }
    return has(modifiers, SB_ACCUMULATE) ? total : packed;
}

#define VIDEO(name, bits, operation)                       \
    SB_BY_LANE(name)                                       \
    {                                                      \
        return on_parts(modifiers, lane, bits, operation); \
    }

VIDEO(vadd, 32, sum)
VIDEO(vadd2, 16, sum)
VIDEO(vadd4, 8, sum)
VIDEO(vsub, 32, difference)
VIDEO(vsub2, 16, difference)
VIDEO(vsub4, 8, difference)
VIDEO(vabsdiff, 32, distance)
VIDEO(vabsdiff2, 16, distance)
VIDEO(vabsdiff4, 8, distance)
VIDEO(vavrg2, 16, average)
VIDEO(vavrg4, 8, average)
VIDEO(vmin, 32, smaller)
VIDEO(vmin2, 16, smaller)
VIDEO(vmin4, 8, smaller)
VIDEO(vmax, 32, larger)
VIDEO(vmax2, 16, larger)
VIDEO(vmax4, 8, larger)
VIDEO(vset2, 16, holds)
VIDEO(vset4, 8, holds)
VIDEO(vshl, 32, shifted_left)
VIDEO(vshr, 32, shifted_right)

#define TYPES " s32|u32 s32|u32 s32|u32"

/* The forms that saturate a whole word are left out where the hardware disagrees with PTX. */
const SbRule sb_video_rules[] = {
    {"vadd" TYPES, "T = U V", .loop = &vadd},
    {"vadd s32 s32 s32 sat", "T = U V", .loop = &vadd},

    {"vadd" TYPES " add", "T = U V T", .loop = &vadd},
    {"vadd2" TYPES " [sat|add]", "T = U V T", .loop = &vadd2},
    {"vadd4" TYPES " [sat|add]", "T = U V T", .loop = &vadd4},
    {"vsub" TYPES, "T = U V", .loop = &vsub},
    {"vsub s32 s32 s32 sat", "T = U V", .loop = &vsub},
    {"vsub u32 u32 u32 sat", "T = U V", .loop = &vsub},
    {"vsub" TYPES " add", "T = U V T", .loop = &vsub},
    {"vsub2" TYPES " [sat|add]", "T = U V T", .loop = &vsub2},
    {"vsub4" TYPES " [sat|add]", "T = U V T", .loop = &vsub4},
    {"vabsdiff" TYPES, "T = U V", .loop = &vabsdiff},
    {"vabsdiff s32 s32 s32 sat", "T = U V", .loop = &vabsdiff},
    {"vabsdiff u32 u32 u32 sat", "T = U V", .loop = &vabsdiff},
    {"vabsdiff" TYPES " add", "T = U V T", .loop = &vabsdiff},
    {"vabsdiff2" TYPES " [sat|add]", "T = U V T", .loop = &vabsdiff2},
    {"vabsdiff4" TYPES " [sat|add]", "T = U V T", .loop = &vabsdiff4},
    {"vavrg2" TYPES " [sat|add]", "T = U V T", .loop = &vavrg2},
    {"vavrg4" TYPES " [sat|add]", "T = U V T", .loop = &vavrg4},
    {"vmin" TYPES, "T = U V", .loop = &vmin},
    {"vmin s32 s32 s32 sat", "T = U V", .loop = &vmin},
    {"vmin u32 u32 u32 sat", "T = U V", .loop = &vmin},
    {"vmin" TYPES " add", "T = U V T", .loop = &vmin},
    {"vmin2" TYPES " [sat|add]", "T = U V T", .loop = &vmin2},
    {"vmin4" TYPES " [sat|add]", "T = U V T", .loop = &vmin4},
    {"vmax" TYPES, "T = U V", .loop = &vmax},
    {"vmax s32 s32 s32 sat", "T = U V", .loop = &vmax},
    {"vmax u32 u32 u32 sat", "T = U V", .loop = &vmax},
    {"vmax" TYPES " add", "T = U V T", .loop = &vmax},
    {"vmax2" TYPES " [sat|add]", "T = U V T", .loop = &vmax2},
    {"vmax4" TYPES " [sat|add]", "T = U V T", .loop = &vmax4},
    {"vset2 s32|u32 s32|u32 eq|ne|lt|le|gt|ge [add]", "u32 = T U u32", .loop = &vset2},
    {"vset4 s32|u32 s32|u32 eq|ne|lt|le|gt|ge [add]", "u32 = T U u32", .loop = &vset4},
    {"vshl s32|u32 s32|u32 u32 clamp|wrap", "T = U V", .loop = &vshl},
    {"vshl s32|u32 s32|u32 u32 clamp|wrap add", "T = U V T", .loop = &vshl},
    {"vshr s32|u32 s32|u32 u32 clamp|wrap", "T = U V", .loop = &vshr},
    {"vshr s32|u32 s32|u32 u32 clamp|wrap add", "T = U V T", .loop = &vshr},
    {0},
};
