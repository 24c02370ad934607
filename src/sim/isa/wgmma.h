/* The meaning of wgmma.mma_async, for one warp of the warpgroup: it computes 16 rows of D from the same rows of A and
 * all of B. The caller makes the memory accesses: it gathers the chunks listed here, end to end, into an array.
 *
 * The operands are {d}, {a} or a-desc, b-desc, [sp-meta, sp-sel,] scale-d, [imm-scale-a, imm-scale-b,]
 * [[imm-trans-a,] imm-trans-b]; imm-trans-a comes only with a-desc. */
#pragma once

#include <glib.h>

#include "sim/isa/scalar.h"
#include "sim/isa/shared_matrix.h"

enum {
    SB_WGMMA_WARPS = 4,
    SB_WGMMA_A_REGISTERS = 4, /* in every form, of 32 bits */
    SB_WGMMA_MOST_ACCUMULATORS = 128,
    SB_WGMMA_A_CHUNKS = 32, /* in every form, for one warp */
    SB_WGMMA_MOST_B_CHUNKS = 1024,
};

/* One decoded mnemonic. Plain data, which threads may share. */
typedef struct {
    uint16_t n, k; /* m is 64 */
    const SbScalar *d, *a, *b;
    uint8_t accumulator_count; /* registers of 32 bits */
    uint16_t b_chunk_count;
    bool sparse;            /* it has sp-meta and sp-sel */
    uint8_t selector_count; /* sp-sel must be less */
    bool has_scales;        /* imm-scale-a and imm-scale-b */
    bool has_transposes;    /* imm-trans-a and imm-trans-b */
    bool saturates;
} SbWgmmaOp;

/* False if the form is not supported. */
bool sb_wgmma_decode(const char *mnemonic, SbWgmmaOp *op);

/* Appends every supported mnemonic, for `mnemonics` to free. */
void sb_wgmma_list(GPtrArray *mnemonics);

/* These list shared addresses: SB_WGMMA_A_CHUNKS of them for warp 0 to 3, and `b_chunk_count`.
 * They return NULL, or a static sentence that says why the descriptor is invalid. */
const char *sb_wgmma_a_chunks(const SbWgmmaOp *op, uint64_t descriptor, bool transposed, unsigned warp,
                              uint32_t *addresses);
const char *sb_wgmma_b_chunks(const SbWgmmaOp *op, uint64_t descriptor, bool transposed, uint32_t *addresses);

/* One warp's factors, or their masks of undefined bits. Rows are as in isa.h. */
typedef struct {
    const void *const *a_registers; /* one row each; NULL if A is in shared memory */
    const uint8_t *a_bytes, *b_bytes;
    const uint32_t *metadata; /* a row, if the form is sparse */
} SbWgmmaFactors;

/* The operands that are the same in every lane. Those that the form lacks are 0. */
typedef struct {
    bool scale_d, negate_a, negate_b, transpose_a, transpose_b;
    uint8_t selector;
} SbWgmmaOptions;

/* NULL, or a static sentence if the manual leaves the result of this sparsity metadata undefined. */
const char *sb_wgmma_check_metadata(const SbWgmmaOp *op, unsigned selector, const uint32_t *metadata);

/* Updates the accumulators' rows in place. */
void sb_wgmma_compute(const SbWgmmaOp *op, const SbWgmmaOptions *options, const SbWgmmaFactors *factors,
                      void *const *accumulators);

/* Runs sb_wgmma_compute's data flow on masks of undefined bits: an accumulator's element is all ones if any element
 * that it depends on has a bit set, so garbage in unused rows or columns stays there. `metadata` is the row of real
 * values, which say what a sparse A takes from B. */
void sb_wgmma_flow(const SbWgmmaOp *op, const SbWgmmaOptions *options, const SbWgmmaFactors *masks,
                   const uint32_t *metadata, void *const *accumulator_masks);
