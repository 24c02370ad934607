/* What cuTensorMapEncodeTiled and cuTensorMapEncodeIm2col are told, less the address. The enumerations have the
 * driver's values. Dimension 0 is the contiguous one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { SB_TENSOR_MAP_SIZE = 128, SB_TENSOR_MAP_ALIGNMENT = 64, SB_MOST_TENSOR_RANK = 5 };

typedef enum {
    SB_TENSOR_U8,
    SB_TENSOR_U16,
    SB_TENSOR_U32,
    SB_TENSOR_I32,
    SB_TENSOR_U64,
    SB_TENSOR_I64,
    SB_TENSOR_F16,
    SB_TENSOR_F32,
    SB_TENSOR_F64,
    SB_TENSOR_BF16,
    SB_TENSOR_F32_FTZ,
    SB_TENSOR_TF32,
    SB_TENSOR_TF32_FTZ,
    SB_TENSOR_U4,        /* sixteen in 8 bytes, in global and in shared memory */
    SB_TENSOR_U4_PADDED, /* the same in global memory; in shared memory each sixteen take 16 bytes */
    SB_TENSOR_U6_PADDED, /* sixteen in 12 bytes, padded likewise */
    SB_TENSOR_TYPE_COUNT,
} SbTensorType;

typedef enum { SB_INTERLEAVE_NONE, SB_INTERLEAVE_16, SB_INTERLEAVE_32, SB_INTERLEAVE_COUNT } SbInterleave;

typedef enum {
    SB_SWIZZLE_NONE,
    SB_SWIZZLE_32,
    SB_SWIZZLE_64,
    SB_SWIZZLE_128,
    SB_SWIZZLE_128_ATOM_32,
    SB_SWIZZLE_128_ATOM_32_FLIP_8,
    SB_SWIZZLE_128_ATOM_64,
    SB_SWIZZLE_COUNT,
} SbSwizzle;

typedef struct {
    SbTensorType type;
    uint32_t rank;
    uint64_t shape[SB_MOST_TENSOR_RANK];
    uint64_t strides[SB_MOST_TENSOR_RANK - 1]; /* bytes, of dimensions 1 and up */
    uint32_t box[SB_MOST_TENSOR_RANK];         /* of a tiled map */
    uint32_t element_strides[SB_MOST_TENSOR_RANK];
    SbInterleave interleave;
    SbSwizzle swizzle;
    bool fills_nan; /* else elements out of bounds read as zero */

    bool is_im2col;
    int32_t lower_corner[SB_MOST_TENSOR_RANK - 2], upper_corner[SB_MOST_TENSOR_RANK - 2];
    uint32_t channels, pixels; /* per pixel, and per column */
} SbTensorMap;

static inline unsigned sb_tensor_type_bits(SbTensorType type)
{
    static const uint8_t bits[SB_TENSOR_TYPE_COUNT] = {8, 16, 32, 32, 64, 64, 16, 32, 64, 16, 32, 32, 32, 4, 4, 6};
    return bits[type];
}

/* Completes the sentence "cuTensorMapEncodeTiled requires ...", or that of cuTensorMapEncodeIm2col. */
typedef struct {
    char text[200];
} SbMapProblem;

/* Whether the driver encodes the map for memory at `address`. `map` may hold anything. */
bool sb_tensor_map_check(const SbTensorMap *map, uint64_t address, SbMapProblem *problem);
/* What a rank leaves unused must be zero in both. */
bool sb_tensor_map_equal(const SbTensorMap *a, const SbTensorMap *b);
/* The oldest GPU that has its type and swizzle: 90 for sm_90. */
int sb_tensor_map_least_arch(const SbTensorMap *map);
/* The bytes of global memory that dimension 0 takes. */
uint64_t sb_tensor_map_row_size(const SbTensorMap *map);
/* The bytes from the first element of a valid map to the end of its last; UINT64_MAX if that overflows. */
uint64_t sb_tensor_map_extent(const SbTensorMap *map);
