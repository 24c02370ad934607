#include "sim/isa/tensor_descriptor.h"

#include <assert.h>

#include "sim/isa/mnemonic.h"

/* Fields have the values of tensormap.replace. Counts are stored less one, as a GPU stores them, so a count that was
 * never replaced in a zeroed map is 1. */
typedef struct {
    uint64_t address;
    uint8_t last_dimension, type;
    uint8_t ignored; /* holds bit 21 of the second word */
    uint8_t interleave, swizzle, atomicity, fill, is_im2col;
    uint64_t strides[SB_MOST_TENSOR_RANK - 1];
    uint32_t shape[SB_MOST_TENSOR_RANK];
    int16_t lower_corner[SB_MOST_TENSOR_RANK - 2], upper_corner[SB_MOST_TENSOR_RANK - 2];
    uint16_t channels, pixels;
    uint8_t box[SB_MOST_TENSOR_RANK], element_strides[SB_MOST_TENSOR_RANK];
    uint8_t rounds_to_tf32;
    uint8_t zeros[33]; /* tell a map from other data */
} Descriptor;
static_assert(sizeof(Descriptor) == SB_TENSOR_MAP_SIZE, "a descriptor has no padding");
static_assert(offsetof(Descriptor, ignored) == 8 + 21 / 8, "CUTLASS clears this bit");

enum { SWIZZLE_96 = 4, MOST_CHANNELS = 256, MOST_PIXELS = 1024 };

/* PTX ISA, "tensormap.replace": its numbers for the types are not the driver's. */
static const SbTensorType types[SB_TENSOR_TYPE_COUNT] = {
    SB_TENSOR_U8,       SB_TENSOR_U16, SB_TENSOR_U32,       SB_TENSOR_I32,       SB_TENSOR_U64,  SB_TENSOR_I64,
    SB_TENSOR_F16,      SB_TENSOR_F32, SB_TENSOR_F32_FTZ,   SB_TENSOR_F64,       SB_TENSOR_BF16, SB_TENSOR_TF32,
    SB_TENSOR_TF32_FTZ, SB_TENSOR_U4,  SB_TENSOR_U4_PADDED, SB_TENSOR_U6_PADDED,
};

#define MEMBER(name) .offset = offsetof(Descriptor, name), .size = sizeof((Descriptor){0}.name)

static const struct {
    const char *name;
    uint8_t offset, size;
    uint8_t ordinals; /* 0 if it takes none */
    bool is_count;
    uint8_t most; /* of a field that is a choice, and has a `range` */
    const char *range;
    uint64_t kept; /* the bits that a GPU keeps of any other field */
} fields[] = {
    [SB_FIELD_GLOBAL_ADDRESS] = {"global_address", MEMBER(address), .kept = UINT64_MAX},
    [SB_FIELD_BOX_DIM] = {"box_dim", MEMBER(box[0]), SB_MOST_TENSOR_RANK, .is_count = true, .kept = 0xff},
    [SB_FIELD_GLOBAL_DIM] = {"global_dim", MEMBER(shape[0]), SB_MOST_TENSOR_RANK, .is_count = true, .kept = UINT32_MAX},
    [SB_FIELD_GLOBAL_STRIDE] = {"global_stride", MEMBER(strides[0]), SB_MOST_TENSOR_RANK - 1, .kept = 0xfffffffff0},
    [SB_FIELD_ELEMENT_STRIDE] = {"element_stride", MEMBER(element_strides[0]), SB_MOST_TENSOR_RANK, .is_count = true,
                                 .kept = 7},
    [SB_FIELD_RANK] = {"rank", MEMBER(last_dimension), .most = SB_MOST_TENSOR_RANK - 1,
                       .range = "the rank of a tensor map is given less one, from 0 to 4"},
    [SB_FIELD_ELEMTYPE] = {"elemtype", MEMBER(type), .most = SB_TENSOR_TYPE_COUNT - 1,
                           .range = "an elemtype must be from 0 to 15"},
    [SB_FIELD_INTERLEAVE_LAYOUT] = {"interleave_layout", MEMBER(interleave), .most = SB_INTERLEAVE_COUNT - 1,
                                    .range = "an interleave_layout must be from 0 to 2"},
    [SB_FIELD_SWIZZLE_MODE] = {"swizzle_mode", MEMBER(swizzle), .most = SWIZZLE_96,
                               .range = "a swizzle_mode must be from 0 to 4"},
    [SB_FIELD_SWIZZLE_ATOMICITY] = {"swizzle_atomicity", MEMBER(atomicity), .most = 3,
                                    .range = "a swizzle_atomicity must be from 0 to 3"},
    [SB_FIELD_FILL_MODE] = {"fill_mode", MEMBER(fill), .most = 1, .range = "a fill_mode must be 0 or 1"},
};
static_assert(G_N_ELEMENTS(fields) == SB_FIELD_COUNT, "one row per field");

static bool is_tf32(SbTensorType type)
{
    return type == SB_TENSOR_TF32 || type == SB_TENSOR_TF32_FTZ;
}

void sb_tensor_map_encode(const SbTensorMap *map, uint64_t address, uint8_t *bytes)
{
    Descriptor descriptor = {
        .address = address,
        .last_dimension = map->rank - 1,
        .interleave = map->interleave,
        .swizzle = MIN(map->swizzle, SB_SWIZZLE_128),
        .atomicity = MAX(map->swizzle, SB_SWIZZLE_128) - SB_SWIZZLE_128,
        .fill = map->fills_nan,
        .is_im2col = map->is_im2col,
        .rounds_to_tf32 = is_tf32(map->type),
    };
    while (types[descriptor.type] != map->type)
        descriptor.type++;
    for (unsigned i = 0; i < map->rank; i++) {
        descriptor.shape[i] = map->shape[i] - 1;
        descriptor.element_strides[i] = map->element_strides[i] - 1;
        if (i > 0)
            descriptor.strides[i - 1] = map->strides[i - 1];
        if (!map->is_im2col)
            descriptor.box[i] = map->box[i] - 1;
    }
    if (map->is_im2col) {
        descriptor.channels = map->channels - 1;
        descriptor.pixels = map->pixels - 1;
        for (unsigned i = 0; i + 2 < map->rank; i++) {
            descriptor.lower_corner[i] = map->lower_corner[i];
            descriptor.upper_corner[i] = map->upper_corner[i];
        }
    }
    memcpy(bytes, &descriptor, sizeof descriptor);
}

/* Whether encoding and replacing can have left these bytes. */
static bool is_well_formed(const Descriptor *descriptor)
{
    static const uint8_t zeros[sizeof descriptor->zeros];
    for (unsigned i = 0; i < SB_MOST_TENSOR_RANK; i++)
        if (descriptor->element_strides[i] > fields[SB_FIELD_ELEMENT_STRIDE].kept)
            return false;
    for (SbTensorField i = 0; i < SB_FIELD_COUNT; i++)
        if (fields[i].range && ((const uint8_t *)descriptor)[fields[i].offset] > fields[i].most)
            return false;
    return descriptor->is_im2col <= 1 && descriptor->rounds_to_tf32 <= 1 && descriptor->channels < MOST_CHANNELS &&
           descriptor->pixels < MOST_PIXELS && memcmp(descriptor->zeros, zeros, sizeof zeros) == 0;
}

static SbTensorMap unpack(const Descriptor *descriptor)
{
    SbTensorMap map = {
        .type = types[descriptor->type],
        .rank = descriptor->last_dimension + 1,
        .interleave = descriptor->interleave,
        .swizzle = descriptor->swizzle + (descriptor->swizzle == SB_SWIZZLE_128 ? descriptor->atomicity : 0),
        .fills_nan = descriptor->fill,
        .is_im2col = descriptor->is_im2col,
    };
    if (descriptor->rounds_to_tf32 && (map.type == SB_TENSOR_F32 || map.type == SB_TENSOR_F32_FTZ))
        map.type = map.type == SB_TENSOR_F32 ? SB_TENSOR_TF32 : SB_TENSOR_TF32_FTZ;
    for (unsigned i = 0; i < map.rank; i++) {
        map.shape[i] = (uint64_t)descriptor->shape[i] + 1;
        map.element_strides[i] = descriptor->element_strides[i] + 1;
        if (i > 0)
            map.strides[i - 1] = descriptor->strides[i - 1];
        if (!map.is_im2col)
            map.box[i] = descriptor->box[i] + 1;
    }
    if (map.is_im2col) {
        map.channels = descriptor->channels + 1;
        map.pixels = descriptor->pixels + 1;
        for (unsigned i = 0; i + 2 < map.rank; i++) {
            map.lower_corner[i] = descriptor->lower_corner[i];
            map.upper_corner[i] = descriptor->upper_corner[i];
        }
    }
    return map;
}

/* PTX ISA, "Restriction on Tensor Copy instructions". */
static const char *check_padded(const SbTensorMap *map, uint32_t row_length)
{
    if (row_length != 128 || map->shape[0] % 128)
        return "with padded 4-bit or 6-bit elements, the box must be 128 wide and the tensor a multiple of that";
    if (map->interleave || map->swizzle == SB_SWIZZLE_128_ATOM_32_FLIP_8)
        return "padded 4-bit or 6-bit elements can be neither interleaved nor swizzled with the 8-byte flip";
    return NULL;
}

/* A GPU faults on a load with such a map. The driver refuses most of them, but tensormap.replace can make them. */
static const char *check_map(const SbTensorMap *map, uint64_t address)
{
    bool is_padded = sb_tensor_type_is_padded(map->type);
    uint32_t row_length = map->is_im2col ? map->channels : map->box[0];
    uint32_t row_bits = row_length * (is_padded ? 8 : sb_tensor_type_bits(map->type));
    uint64_t address_bits = address;
    for (unsigned i = 0; i + 1 < map->rank; i++)
        address_bits |= map->strides[i];

    if (address == 0)
        return "the tensor map has no global address";
    if (address_bits % 16)
        return "the global address and the strides of a tensor map must be multiples of 16";
    if (address_bits % 32 && (is_padded || map->interleave == SB_INTERLEAVE_32))
        return "with padded elements or 32-byte interleave, the global address and the strides of a tensor map must be "
               "multiples of 32";
    /* The driver allows up to 2^32, which is also what a global_dim of 0 becomes. */
    for (unsigned i = 0; i < map->rank; i++)
        if (map->shape[i] > 1U << 31)
            return "each dimension of a tensor must have from 1 to 2^31 elements";
    if (map->fills_nan && (map->type < SB_TENSOR_F16 || map->type > SB_TENSOR_TF32_FTZ))
        return "only a tensor map of a floating-point type can fill with NaN";
    if (map->rank < 3 && (map->is_im2col || map->interleave))
        return "an im2col or interleaved tensor map must have at least 3 dimensions";
    if (!map->interleave && row_bits % 128)
        return "the inner dimension of a tensor map's box must be a multiple of 16 bytes";
    if (!map->interleave && map->swizzle && row_bits / 8 > sb_swizzle_width(map->swizzle))
        return "the inner dimension of a tensor map's box must not exceed its swizzle's width";
    return is_padded ? check_padded(map, row_length) : NULL;
}

const char sb_unsupported_swizzle[] = "the 96-byte swizzle";

const char *sb_tensor_map_decode(const uint8_t *bytes, SbTensorMap *map, uint64_t *address)
{
    Descriptor descriptor;
    memcpy(&descriptor, bytes, sizeof descriptor);
    if (!is_well_formed(&descriptor))
        return "these 128 bytes are not a tensor map";
    if (descriptor.swizzle == SWIZZLE_96)
        return sb_unsupported_swizzle;
    if (descriptor.atomicity && descriptor.swizzle && descriptor.swizzle != SB_SWIZZLE_128)
        return "only the 128-byte swizzle may have an atomicity other than 16 bytes";
    *map = unpack(&descriptor);
    *address = descriptor.address;
    if (descriptor.rounds_to_tf32 && !is_tf32(map->type))
        return "the elemtype of a tf32 tensor map can be replaced only by another 32-bit floating-point type";
    return check_map(map, *address);
}

bool sb_tensor_field_decode(const char *mnemonic, SbTensorField *field)
{
    SbMnemonic parsed;
    if (!sb_mnemonic_parse(mnemonic, "global|shared", &parsed))
        return false;
    for (SbTensorField i = 0; i < SB_FIELD_COUNT; i++) {
        g_autofree char *pattern = g_strdup_printf("tensormap replace tile %s b1024 %s", fields[i].name,
                                                   sb_tensor_field_is_wide(i) ? "b64" : "b32");
        if (sb_mnemonic_matches(&parsed, pattern)) {
            *field = i;
            return true;
        }
    }
    return false;
}

bool sb_tensor_field_has_ordinal(SbTensorField field)
{
    return fields[field].ordinals > 0;
}

bool sb_tensor_field_is_wide(SbTensorField field)
{
    return fields[field].size == sizeof(uint64_t);
}

const char *sb_tensor_map_replace(uint8_t *bytes, SbTensorField field, uint32_t ordinal, uint64_t value)
{
    if (!sb_tensor_field_is_wide(field))
        value = (uint32_t)value;
    if (ordinal >= MAX(fields[field].ordinals, 1))
        return "the ordinal is beyond the last dimension that a tensor map can have";
    if (!fields[field].range)
        value = (value - fields[field].is_count) & fields[field].kept;
    else if (value > fields[field].most)
        return fields[field].range;
    memcpy(bytes + fields[field].offset + ordinal * fields[field].size, &value, fields[field].size);
    /* The manual does not say so, but on a GPU the rounding is a flag beside the type, which no later type clears. */
    if (field == SB_FIELD_ELEMTYPE && is_tf32(types[value]))
        bytes[offsetof(Descriptor, rounds_to_tf32)] = true;
    return NULL;
}
