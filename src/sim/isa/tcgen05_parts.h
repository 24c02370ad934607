/* What the files behind tcgen05.h share. */
#pragma once

#include "sim/isa/tcgen05.h"

/* An mma's .kind. The lists of types are indexed by the instruction descriptor's codes. */
typedef struct SbTcgen05Kind {
    const char *name;
    const char *factors[8], *accumulators[4];
    uint8_t element_bits; /* with padding */
    uint8_t scale_count;  /* unless the mnemonic gives another */
    bool may_scale_d;
} SbTcgen05Kind;

/* A copy's .shape and .multicast. */
typedef struct SbTcgen05CopyShape {
    const char *pattern;
    uint8_t rows, columns;
    uint8_t first_rows[SB_TMEM_LANES / SB_TMEM_WARP_LANES]; /* that each warp's lanes receive */
} SbTcgen05CopyShape;

/* A row of A takes so many columns, and so does what a shift moves. */
enum { SB_TCGEN05_ROW_COLUMNS = 8 };

/* An e2m1 element that has a byte of tensor memory to itself lies in the middle of the low six bits. */
static inline unsigned sb_tcgen05_container_shift(unsigned bits)
{
    return bits == 4 ? 2 : 0;
}

/* Element `index` of a chunk whose elements lie end to end, with any padding after the last. */
static inline uint32_t sb_tcgen05_packed_element(const uint8_t *chunk, unsigned bits, unsigned index)
{
    unsigned first = index * bits, last = first + bits - 1;
    return (uint32_t)(chunk[first / 8] | chunk[last / 8] << 8) >> first % 8 & ((1U << bits) - 1);
}

/* Returns `sentence`. */
static inline const char *sb_tcgen05_unsupported(SbTcgen05Plan *plan, const char *sentence)
{
    plan->unsupported = true;
    return sentence;
}

/* Fills `plan->product`. Returns what sb_tcgen05_plan does. */
const char *sb_tcgen05_read_instruction(SbTcgen05Plan *plan);

/* Works on `values` if `masks` is NULL, and otherwise on `masks`. */
const char *sb_tcgen05_multiply(const SbTcgen05Plan *plan, const SbTcgen05Data *values, const SbTcgen05Data *masks);
