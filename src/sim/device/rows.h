/* A warp's registers, as rows of one value for each lane. */
#pragma once

#include "sim/decode/kernel.h"
#include "sim/isa/hot.h"

/* A table, because a shift by the lane does not vectorise without AVX2. */
static const SbLanes sb_lane_bits[SB_WARP_SIZE] = {
    1u << 0,  1u << 1,  1u << 2,  1u << 3,  1u << 4,  1u << 5,  1u << 6,  1u << 7,  1u << 8,  1u << 9,  1u << 10,
    1u << 11, 1u << 12, 1u << 13, 1u << 14, 1u << 15, 1u << 16, 1u << 17, 1u << 18, 1u << 19, 1u << 20, 1u << 21,
    1u << 22, 1u << 23, 1u << 24, 1u << 25, 1u << 26, 1u << 27, 1u << 28, 1u << 29, 1u << 30, 1u << 31,
};

static inline void *sb_row(const uint8_t *rows, SbRow row)
{
    return (uint8_t *)rows + (size_t)row * SB_ROW_SIZE;
}

static inline uint64_t sb_lane_get(const uint8_t *rows, const SbOp *op, unsigned operand, unsigned lane)
{
    const void *row = sb_row(rows, op->rows[operand]);
    return sb_op_is_wide(op, operand) ? ((const uint64_t *)row)[lane] : ((const uint32_t *)row)[lane];
}

static inline void sb_lane_set(uint8_t *rows, const SbOp *op, unsigned operand, unsigned lane, uint64_t value)
{
    void *row = sb_row(rows, op->rows[operand]);
    if (sb_op_is_wide(op, operand))
        ((uint64_t *)row)[lane] = value;
    else
        ((uint32_t *)row)[lane] = value;
}

/* The lanes in which the row is not zero. */
SB_INLINE SbLanes sb_row_lanes(const uint32_t *row)
{
    SbLanes lanes = 0;
#pragma GCC unroll 4
    for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++)
        lanes |= sb_lane_bits[lane] & -(uint32_t)(row[lane] != 0);
    return lanes;
}

SB_INLINE void sb_row_copy(void *restrict to, const void *restrict from, bool wide)
{
    sb_copy_vectors(to, from, SB_ROW_SIZE);
    if (wide)
        sb_copy_vectors((char *)to + SB_ROW_SIZE, (const char *)from + SB_ROW_SIZE, SB_ROW_SIZE);
}

void sb_row_merge(void *to, const void *from, bool wide, SbLanes lanes);
