/* CUDA arrays: rows of texels with no padding, in memory that the program has no address for. */
#pragma once

#include "program/standin/driver/allocation.h"

typedef struct {
    SbCuObject object;
    CUDA_ARRAY3D_DESCRIPTOR descriptor;
    SbTexture layout;
    uint32_t texel_size;
    uint64_t address;
} SbCuArray;

extern const SbCuKind sb_cu_array_kind;

/* Sets the layout's type and channels, and `normalized_values` for the formats that imply it. */
CUresult sb_cu_texel_format(CUarray_format format, unsigned channels, SbTexture *layout, uint32_t *texel_size);
