/* Matrix instructions, which a whole warp executes together: wmma, mma, ldmatrix, stmatrix and movmatrix.
 * `execute` makes the memory accesses; this says where each lane's fragment lies, and does the arithmetic. */
#pragma once

#include "sim/isa/fragment.h"
#include "sim/isa/isa.h"

typedef enum {
    SB_MATRIX_LOAD,    /* wmma.load {d}, [address], stride;  ldmatrix {d}, [address] */
    SB_MATRIX_STORE,   /* wmma.store [address], {s}, stride;  stmatrix [address], {s} */
    SB_MATRIX_COMPUTE, /* wmma.mma and mma {d}, {a}, {b}, {c};  movmatrix d, a */
} SbMatrixKind;

enum { SB_MOST_MATRIX_DESTINATIONS = 8, SB_MOST_MATRIX_SOURCES = 24 };
enum { SB_SPARSITY_OPERANDS = 2, SB_SCALE_OPERANDS = 3 };

/* One decoded mnemonic. Plain data, which threads may share. */
typedef struct {
    SbMatrixKind kind;
    uint8_t register_bits; /* of every fragment register: 32, or 64 for f64 */
    /* Fragment registers in the order written, braces flattened; an address and a stride are not counted.
     * After {c} come mma.sp's metadata and selector, then for each of A and B its scales and their two selectors. */
    uint8_t destination_count, source_count;

    /* Loads and stores. A lane's registers, laid end to end, are `piece_count` pieces of `piece_size` bytes. */
    uint8_t piece_size, piece_count;
    uint8_t alignment;       /* bytes, that the hardware needs of every address operand that a piece uses */
    uint16_t default_stride; /* for a wmma that has no stride operand */

    /* For the functions below alone. A load or a store has only `d`. */
    SbFragment a, b, c, d;
    bool lane_addresses; /* ldmatrix and stmatrix: lanes give the addresses of a tile's rows */
    bool transposes;     /* a fragment's lines cross those in memory, or a product is held transposed */
    bool saturates;
    bool is_sparse;                                          /* `a` is then the half of A that is stored */
    enum { SB_TERM_PRODUCT, SB_TERM_AND, SB_TERM_XOR } term; /* the last two count bits, and an element is 32 of them */
    const SbScalar *scale_type;                              /* NULL without block scaling */
    uint8_t scale_count;                                     /* along k */
} SbMatrixOp;

/* Ignores the mnemonic's state space. False if the form is not supported. */
bool sb_matrix_decode(const char *mnemonic, SbMatrixOp *op);

/* The piece lies at (the address operand of lane `address_lane`) + offset + stride_factor * (the stride operand). */
typedef struct {
    uint8_t address_lane;
    uint16_t offset, stride_factor;
} SbMatrixPiece;

/* Sets one for each lane. */
void sb_matrix_pieces(const SbMatrixOp *op, unsigned piece, SbMatrixPiece *pieces);

/* Rows are as in isa.h, one per register. A destination may be the same row as a source. */
void sb_matrix_compute(const SbMatrixOp *op, void *const *destinations, const void *const *sources);

/* Runs sb_matrix_compute's data flow on masks of undefined bits: a result's element is all ones if any element that it
 * depends on has a bit set, so garbage in a tile's unused rows or columns stays there. It cannot
 * see what selectors select, so a result depends on all the metadata and scales that they might. */
void sb_matrix_flow(const SbMatrixOp *op, void *const *destinations, const void *const *sources);
