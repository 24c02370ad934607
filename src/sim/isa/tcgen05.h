/* The meaning of tcgen05.mma, tcgen05.cp and tcgen05.shift, by the PTX manual: no GPU has confirmed it.
 * The caller decodes the mnemonic once. For each execution it makes a plan from the operands' values, gathers the
 * plan's chunks of each block's shared memory, end to end, into an array, and has the result computed.
 *
 * The operands are:
 *   mma               [d], a-desc or [a], b-desc, [[sp-meta],] idesc, [{disable-output-lane},] enable-input-d
 *                     [, scale-input-d]
 *   mma, block-scaled [d], a-desc or [a], b-desc, [[sp-meta],] idesc, [scale-A], [scale-B], enable-input-d
 *   mma.ws            [d], a-desc or [a], b-desc, [[sp-meta],] idesc, enable-input-d [, zero-column-mask-desc]
 *   cp                [d], a-desc
 *   shift             [d] */
#pragma once

#include "sim/isa/scalar.h"
#include "sim/isa/shared_matrix.h"
#include "sim/isa/tensor_memory.h"

enum { SB_TCGEN05_MOST_BLOCKS = 2, SB_TCGEN05_MOST_CHUNKS = 256 + 1024 };

typedef enum { SB_TCGEN05_MMA, SB_TCGEN05_COPY, SB_TCGEN05_SHIFT } SbTcgen05Action;

/* One decoded mnemonic. Plain data, which threads may share. */
typedef struct {
    SbTcgen05Action action;
    uint8_t blocks;          /* .cta_group */
    bool sparse;             /* it has sp-meta */
    bool weight_stationary;  /* it may have zero-column-mask-desc */
    uint8_t scale_count;     /* scale factors in a row of A; if not 0, it has scale-A and scale-B */
    uint8_t lane_mask_words; /* in disable-output-lane, if that is there; 0 if it may not be */
    bool may_scale_d;        /* it may have scale-input-d */

    /* The rest is private. */
    const struct SbTcgen05Kind *kind;
    const struct SbTcgen05CopyShape *shape;
    uint8_t packed_bits; /* of the elements that a copy widens to bytes; else 0 */
} SbTcgen05Op;

/* False if the form is not supported. */
bool sb_tcgen05_decode(const char *mnemonic, SbTcgen05Op *op);

/* Those that the instruction lacks are 0. */
typedef struct {
    uint32_t d;
    bool a_in_tmem;
    uint64_t a, b; /* descriptors, but `a` is an address if `a_in_tmem` */
    uint32_t metadata, instruction, scale_a, scale_b;
    uint32_t disabled_lanes[SB_TCGEN05_MOST_BLOCKS * SB_TMEM_LANES / 32];
    bool enable_d;
    uint32_t scale_d;
    uint64_t zero_columns;
} SbTcgen05Operands;

/* One block's share of A or B. */
typedef struct {
    const SbScalar *type;
    SbMatrixSlice slice; /* its element_bits include padding */
    bool negated;
    uint8_t first_scale; /* the byte of a cell at which a line's scale factors start */
} SbTcgen05Factor;

/* What the instruction descriptor says. */
typedef struct {
    SbTcgen05Factor a, b;
    const SbScalar *d, *scale;
    bool saturates;
    bool half_lanes;  /* D takes 16 lanes of every 32 */
    uint16_t columns; /* that D takes */
    uint16_t metadata_column;
} SbTcgen05Product;

/* Plain data, with no pointer to what it was made from. B's chunks precede A's. Block 0 is the executing one, or the
 * even one of a pair. */
typedef struct {
    size_t chunk_count;
    uint32_t chunks[SB_TCGEN05_MOST_CHUNKS]; /* each block reads these, as offsets in its own shared memory */
    SbTmemSet reads[SB_TCGEN05_MOST_BLOCKS], writes[SB_TCGEN05_MOST_BLOCKS]; /* all within the 512 columns */
    bool unsupported; /* after a failure: the operands may be valid, but are not modelled */

    /* The rest is private. */
    SbTcgen05Op op;
    SbTcgen05Operands operands;
    SbTcgen05Product product;
} SbTcgen05Plan;

/* NULL, or a static sentence that says what is invalid or, if `plan->unsupported`, not modelled. */
const char *sb_tcgen05_plan(const SbTcgen05Op *op, const SbTcgen05Operands *operands, SbTcgen05Plan *plan);

/* The values of each block, or their masks of undefined bits. */
typedef struct {
    const uint8_t *bytes[SB_TCGEN05_MOST_BLOCKS]; /* the gathered chunks */
    uint32_t *cells[SB_TCGEN05_MOST_BLOCKS];      /* SB_TMEM_CELLS each; only the plan's are touched */
} SbTcgen05Data;

/* Updates the cells in place. Returns NULL, or a static sentence if the manual leaves the result of the sparsity
 * metadata undefined. */
const char *sb_tcgen05_compute(const SbTcgen05Plan *plan, const SbTcgen05Data *values);

/* Runs sb_tcgen05_compute's data flow on masks: an element of D is all ones if anything that it depends on has a bit
 * set, so garbage in unused rows or columns stays there. Of `values` it reads only the cells with sparsity metadata. */
void sb_tcgen05_flow(const SbTcgen05Plan *plan, const SbTcgen05Data *values, const SbTcgen05Data *masks);
