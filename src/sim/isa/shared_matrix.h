/* Where a tensor core finds a matrix in shared memory (PTX ISA, "Shared Memory Matrix Layout").
 * A line is a row of A or a column of B: it runs along k. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SB_MATRIX_CHUNK_SIZE = 16 };

/* What a matrix descriptor says, whichever instruction's format it has. */
typedef struct {
    uint32_t start, leading_offset, stride_offset; /* bytes */
    uint8_t base_offset;
    uint8_t swizzle; /* bytes: 32, 64 or 128; 0 for none */
} SbSharedMatrix;

/* Some lines of a matrix, and their order once gathered into one array. If K-major, that is line after line. If
 * MN-major, it is every line's element 0, then every line's element 1, and so on. */
typedef struct {
    uint16_t first_line, lines; /* if MN-major, both make whole chunks */
    uint16_t depth;             /* elements in a line; if K-major, they make whole chunks */
    uint8_t element_bits;
    bool mn_major;
} SbMatrixSlice;

/* Lists the shared addresses of the slice's chunks, in the order of the gathered array, and returns their number. */
size_t sb_shared_matrix_chunks(const SbSharedMatrix *matrix, const SbMatrixSlice *slice, uint32_t *addresses);
