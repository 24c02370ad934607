/* The 128 bytes of a tensor map in simulated memory. A GPU's are opaque, so the encoding is the simulator's own.
 * It shares two properties with theirs, on which real code relies: zeros whose fields are replaced one by one become a
 * map (Triton), and clearing bit 21 of the second 64-bit word changes no result (CUTLASS). */
#pragma once

#include "model/tensor_map.h"

/* The bytes within which a swizzle permutes. */
static inline unsigned sb_swizzle_width(SbSwizzle swizzle)
{
    return swizzle < SB_SWIZZLE_128 ? 16U << swizzle : 128;
}

static inline bool sb_tensor_type_is_padded(SbTensorType type)
{
    return type == SB_TENSOR_U4_PADDED || type == SB_TENSOR_U6_PADDED;
}

/* `map` must keep the driver's rules. Writes SB_TENSOR_MAP_SIZE bytes. */
void sb_tensor_map_encode(const SbTensorMap *map, uint64_t address, uint8_t *bytes);

/* NULL, or a static sentence that says why the bytes are no usable map. What lies beyond the rank is left zero. */
const char *sb_tensor_map_decode(const uint8_t *bytes, SbTensorMap *map, uint64_t *address);
/* What it returns for a map that is sound, but that the simulator cannot follow. */
extern const char sb_unsupported_swizzle[];

/* The fields of tensormap.replace. */
typedef enum {
    SB_FIELD_GLOBAL_ADDRESS,
    SB_FIELD_RANK,
    SB_FIELD_BOX_DIM,
    SB_FIELD_GLOBAL_DIM,
    SB_FIELD_GLOBAL_STRIDE,
    SB_FIELD_ELEMENT_STRIDE,
    SB_FIELD_ELEMTYPE,
    SB_FIELD_INTERLEAVE_LAYOUT,
    SB_FIELD_SWIZZLE_MODE,
    SB_FIELD_SWIZZLE_ATOMICITY,
    SB_FIELD_FILL_MODE,
    SB_FIELD_COUNT,
} SbTensorField;

/* `mnemonic` is the whole word, "tensormap.replace.tile.rank.global.b1024.b32". */
bool sb_tensor_field_decode(const char *mnemonic, SbTensorField *field);
/* Whether the instruction has an ordinal before its value. */
bool sb_tensor_field_has_ordinal(SbTensorField field);
/* Whether its value has 64 bits, and not 32. */
bool sb_tensor_field_is_wide(SbTensorField field);

/* `value` is the instruction's operand; `ordinal` is 0 for a field that has none. Returns NULL, or a static sentence
 * that says why the field has no such value. As on a GPU, a size or a stride loses the bits that its field lacks.
 * Whether the fields agree is for sb_tensor_map_decode to say. */
const char *sb_tensor_map_replace(uint8_t *bytes, SbTensorField field, uint32_t ordinal, uint64_t value);
