/* What cuTexObjectCreate or cuSurfObjectCreate is told about an image of one level, less the address. */
#pragma once

#include <stdbool.h>

#include "base/element.h"

typedef enum {
    SB_TEXTURE_LINEAR, /* plain memory, for tex1Dfetch */
    SB_TEXTURE_1D,
    SB_TEXTURE_2D,
    SB_TEXTURE_3D,
    SB_TEXTURE_1D_LAYERED,
    SB_TEXTURE_2D_LAYERED,
    SB_TEXTURE_CUBE,
    SB_TEXTURE_CUBE_LAYERED,
    SB_TEXTURE_GEOMETRY_COUNT,
} SbTextureGeometry;

/* These have the driver's values. */
typedef enum { SB_EDGE_WRAP, SB_EDGE_CLAMP, SB_EDGE_MIRROR, SB_EDGE_BORDER, SB_EDGE_COUNT } SbTextureEdge;

/* Texel (x, y, z) lies (z * height + y) * pitch + x * (the texel's size) bytes into the memory. */
typedef struct {
    SbTextureGeometry geometry;
    SbType type; /* of a channel: f16, f32, or an integer of up to 32 bits */
    uint32_t channels;
    uint32_t width, height, depth; /* each at least 1; `depth` counts layers too, and six faces for each cube */
    uint64_t pitch;
    bool is_surface; /* then nothing below applies */

    SbTextureEdge edges[3];
    float border[4];
    bool interpolates;
    bool normalized_coordinates;
    bool normalized_values; /* 8- and 16-bit integers read as floats in [0, 1] or [-1, 1] */
} SbTexture;
