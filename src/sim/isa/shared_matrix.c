#include "sim/isa/shared_matrix.h"

enum { ATOM_ROWS = 8, CHUNK_BITS = 8 * SB_MATRIX_CHUNK_SIZE };

/* Memory holds rows of chunks: the lines of a K-major matrix, or one k each of an MN-major one. An atom is 8 rows of
 * `width` bytes, without gaps. */
typedef struct {
    uint32_t width;
    uint32_t along, across; /* bytes to the atom that continues these rows, and to the one with the next 8 */
} Atoms;

/* PTX ISA, "Canonical Layouts". It says that a swizzled K-major matrix has no use for the leading offset, but the
 * hardware applies it to lines that are wider than the swizzle, as sparse products' are. */
static Atoms find_atoms(const SbSharedMatrix *matrix, bool mn_major)
{
    if (matrix->swizzle)
        return (Atoms){matrix->swizzle, matrix->leading_offset, matrix->stride_offset};
    if (mn_major)
        return (Atoms){SB_MATRIX_CHUNK_SIZE, matrix->stride_offset, matrix->leading_offset};
    return (Atoms){SB_MATRIX_CHUNK_SIZE, matrix->leading_offset, matrix->stride_offset};
}

/* The manual leaves the rest to figures. On the hardware, the swizzle acts on the finished address, whatever the
 * start's alignment, with the base offset taken from its bits 7 to 9. Offsets are unsigned, and do not wrap around. */
size_t sb_shared_matrix_chunks(const SbSharedMatrix *matrix, const SbMatrixSlice *slice, uint32_t *addresses)
{
    Atoms atoms = find_atoms(matrix, slice->mn_major);
    unsigned first_row = slice->mn_major ? 0 : slice->first_line;
    unsigned rows = slice->mn_major ? slice->depth : slice->lines;
    unsigned first_chunk = slice->mn_major ? slice->first_line * slice->element_bits / CHUNK_BITS : 0;
    unsigned chunks = (slice->mn_major ? slice->lines : slice->depth) * slice->element_bits / CHUNK_BITS;
    uint32_t swizzled_bits = atoms.width - SB_MATRIX_CHUNK_SIZE;
    for (unsigned chunk = 0; chunk < chunks; chunk++) {
        uint32_t offset = (first_chunk + chunk) * SB_MATRIX_CHUNK_SIZE;
        uint32_t top = matrix->start + offset / atoms.width * atoms.along + offset % atoms.width;
        for (unsigned i = 0; i < rows; i++) {
            unsigned row = first_row + i;
            uint32_t address = top + row / ATOM_ROWS * atoms.across + row % ATOM_ROWS * atoms.width;
            uint32_t phase = (address >> 7) - matrix->base_offset;
            addresses[i * chunks + chunk] = address ^ (phase * SB_MATRIX_CHUNK_SIZE & swizzled_bits);
        }
    }
    return (size_t)rows * chunks;
}
