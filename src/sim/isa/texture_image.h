/* What the files behind texture.h share: an image's shape and its channels. */
#pragma once

#include "sim/isa/scalar.h"
#include "sim/isa/texture.h"

enum { SB_CUBE_FACES = 6 };

typedef struct {
    const char *word; /* in a mnemonic */
    uint8_t axes;     /* of one layer or face */
    bool is_layered, is_cube;
} SbGeometryInfo;

extern const SbGeometryInfo sb_geometries[SB_TEXTURE_GEOMETRY_COUNT];

const SbScalar *sb_texture_channel(const SbTexture *texture);
unsigned sb_texel_size(const SbTexture *texture);

/* NULL, or a sentence that says why the instruction cannot be used on the object. */
const char *sb_texture_mismatch(const SbTextureOp *op, const SbTexture *texture);
