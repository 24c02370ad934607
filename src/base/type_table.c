/* Apart from types.c, because the tracer is built with it and has no GLib. */
#include <assert.h>

#include "base/types.h"

static const SbTypeInfo types[] = {
    [SB_F16] = {"f16", 2, true, 10},  [SB_BF16] = {"bf16", 2, true, 7}, [SB_F32] = {"f32", 4, true, 23},
    [SB_F64] = {"f64", 8, true, 52},  [SB_I8] = {"i8", 1, true, 0},     [SB_U8] = {"u8", 1, false, 0},
    [SB_I16] = {"i16", 2, true, 0},   [SB_U16] = {"u16", 2, false, 0},  [SB_I32] = {"i32", 4, true, 0},
    [SB_U32] = {"u32", 4, false, 0},  [SB_I64] = {"i64", 8, true, 0},   [SB_U64] = {"u64", 8, false, 0},
    [SB_E4M3] = {"e4m3", 1, true, 3}, [SB_E5M2] = {"e5m2", 1, true, 2},
};
static_assert(sizeof types / sizeof *types == SB_TYPE_COUNT, "one row per type");

const SbTypeInfo *sb_type_info(SbType type)
{
    return &types[type];
}

bool sb_type_is_float(SbType type)
{
    return types[type].fraction_bits > 0;
}
