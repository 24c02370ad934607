/* A tensor core's arithmetic, on tiles of 16 lines. A line is a row of A or a column of B: it runs along k.
 *
 * PTX leaves the order and rounding of a product open. Hopper adds an element's products and its accumulator in one
 * step: it aligns them to the largest exponent, cuts each toward zero, and adds them exactly. So does this, with the
 * same bits on every host. Every rule of rounding here comes from the hardware, and tests/wgmma holds it to that. */
#pragma once

#include "sim/isa/scalar.h"
#include "sim/isa/shared_matrix.h"

enum { SB_TILE_LINES = 16, SB_TILE_MOST_DEPTH = 64 };

/* Indexed by k, then by line. */
typedef struct {
    const SbScalar *type;
    unsigned depth;
    _Alignas(32) uint32_t bits[SB_TILE_MOST_DEPTH][SB_TILE_LINES]; /* of b1, 32 elements count as one */
    float values[SB_TILE_MOST_DEPTH][SB_TILE_LINES];
    int16_t exponents[SB_TILE_MOST_DEPTH][SB_TILE_LINES];
} SbTile;

/* Takes the bits of 16 lines, from line `first` of the array that `slice` was gathered into. Lines past its end are 0.
 * Elements take 1, 8, 16 or 32 bits there. */
void sb_tile_unpack(SbTile *tile, const SbMatrixSlice *slice, const uint8_t *bytes, unsigned first);

/* Reads the bits as numbers, which sb_tile_multiply needs. */
void sb_tile_decode(SbTile *tile, const SbScalar *type, bool negate);

typedef struct {
    const SbScalar *type;  /* of the accumulators: f32, f16 or s32 */
    uint8_t fraction_bits; /* that a term keeps below the largest exponent: at most 25 */
    bool saturates, sparse;
    /* For each line of a sparse A, the k of B that each of its elements multiplies. */
    uint8_t places[SB_TILE_LINES][SB_TILE_MOST_DEPTH];
} SbTileProduct;

/* Accumulators' bits, indexed by A's line, then by B's. */
typedef uint32_t SbTileSums[SB_TILE_LINES][SB_TILE_LINES];

void sb_tile_multiply(const SbTileProduct *product, const SbTile *a, const SbTile *b, SbTileSums sums);

/* For tiles unpacked from masks of undefined bits: a sum becomes all ones if it, or any factor, has a bit set. */
void sb_tile_flow(const SbTileProduct *product, const SbTile *a, const SbTile *b, SbTileSums sums);
