/* Texture and surface instructions, lane by lane: tex, tld4, txq, suq, suld, sust and sured.
 * `execute` makes the memory accesses; this says which bytes they reach, and does the arithmetic. */
#pragma once

#include "model/texture.h"
#include "sim/isa/isa.h"

typedef enum {
    SB_TEXTURE_READ,   /* tex, tld4 and suld {values}, [object, {coordinates}], levels..., {offsets} */
    SB_TEXTURE_WRITE,  /* sust [object, {coordinates}], {values} */
    SB_TEXTURE_REDUCE, /* sured [object, {coordinates}], value */
    SB_TEXTURE_QUERY,  /* txq and suq value, [object], levels... */
} SbTextureKind;

enum {
    SB_MOST_COORDINATES = 4,
    SB_MOST_OFFSETS = 3,
    SB_MOST_TEXTURE_VALUES = 4,
    SB_MOST_TEXELS = 8,
    SB_WIDEST_TEXEL = 16
};

/* One decoded mnemonic. Plain data, which threads may share. */
typedef struct {
    SbTextureKind kind;
    bool on_surface;
    uint8_t coordinate_count; /* of 32 bits each, the layer first; the operand may be padded with more */
    bool is_layered;          /* the layer is an integer, whatever the others are */
    bool float_coordinates;
    /* Operands that choose a mipmap level: 1 for .level, 2 for .grad. Images have one level: only txq reads them. */
    uint8_t level_operands;
    /* Elements that matter in the optional vector of offsets. Any other further operand is a depth to compare with,
     * which is not supported. */
    uint8_t offset_count;
    uint8_t value_count, value_bits; /* registers, and 8, 16, 32 or 64 bits in each */

    /* For the functions below alone. */
    SbTextureGeometry geometry;
    const struct SbScalar *type;
    bool gathers, formatted;
    uint8_t choice; /* tld4's channel, the query, or the reduction */
    enum { SB_OUTSIDE_TRAP, SB_OUTSIDE_CLAMP, SB_OUTSIDE_ZERO } outside;
} SbTextureOp;

/* Ignores the mnemonic's cache qualifier. False if the form is not supported. */
bool sb_texture_decode(const char *mnemonic, SbTextureOp *op);

enum { SB_BORDER_TEXEL = SB_MOST_TEXELS, SB_WHOLE_WEIGHT = 256 };

typedef struct {
    uint8_t piece; /* an index into the footprint's `offsets`, or SB_BORDER_TEXEL */
    bool slice;    /* the farther one along z */
    uint16_t weight;
} SbCorner;

/* The memory that one lane's instruction reaches: `count` distinct pieces of `size` bytes, at `offsets` from the
 * image's start. It leaves out the border and a neighbour that lies a whole texel away, so it may be empty; a store or
 * a reduction has at most one. */
typedef struct {
    uint8_t count, size;
    uint64_t offsets[SB_MOST_TEXELS];

    /* For sb_texture_read alone: the corners of the filter, x varying fastest. */
    uint8_t corner_count;
    SbCorner corners[SB_MOST_TEXELS];
} SbFootprint;

/* For every kind but a query. `offsets` is NULL if the instruction has none.
 * Returns NULL, or a static sentence that says why the instruction faults or has no defined result. */
const char *sb_texture_footprint(const SbTextureOp *op, const SbTexture *texture, const uint32_t *coordinates,
                                 const int32_t *offsets, SbFootprint *footprint);

/* `texels[i]` points to the bytes at `footprint->offsets[i]`. Fills `op->value_count` values, extended with zeros. */
void sb_texture_read(const SbTextureOp *op, const SbTexture *texture, const SbFootprint *footprint,
                     const uint8_t *const *texels, uint64_t *values);

/* Gives the bytes that a sust stores, as many as its footprint's `size`. */
void sb_texture_write(const SbTextureOp *op, const SbTexture *texture, const uint64_t *values, uint8_t *bytes);

/* The arithmetic of a sured. That of sured.p depends on whether the surface's channels are signed. */
SbAtomicOp sb_texture_reduction(const SbTextureOp *op, const SbTexture *texture);

/* `level` is 0 if the instruction gives none. Returns NULL, or a sentence as sb_texture_footprint does. */
const char *sb_texture_query(const SbTextureOp *op, const SbTexture *texture, uint32_t level, uint32_t *value);
