/* What bulk copies and reductions do to the values that they move. */
#include "sim/isa/mnemonic.h"
#include "sim/isa/tensor_copy.h"

void sb_tensor_fill(const SbTensorMap *map, uint8_t *bytes, size_t size)
{
    if (!map->fills_nan) {
        memset(bytes, 0, size);
        return;
    }
    /* The manual gives no bits for its "OOB-NaN". A GPU repeats 0x7ff7, which is a NaN in every type. */
    for (size_t i = 0; i < size; i++)
        bytes[i] = i % 2 ? 0x7f : 0xf7;
}

bool sb_tensor_converts(const SbTensorMap *map, bool is_load)
{
    return is_load ? map->type == SB_TENSOR_TF32 || map->type == SB_TENSOR_TF32_FTZ : map->type == SB_TENSOR_U6_PADDED;
}

size_t sb_tensor_source_size(const SbTensorMap *map, bool is_load, size_t size)
{
    return !is_load && map->type == SB_TENSOR_U6_PADDED ? size / 3 * 4 : size;
}

/* The manual is silent. A GPU's load rounds to nearest even and makes NaNs canonical. It keeps subnormals, also of the
 * ftz types, and a store changes nothing. */
static void round_to_tf32(uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i += sizeof(uint32_t)) {
        uint32_t bits;
        memcpy(&bits, bytes + i, sizeof bits);
        bits = (f32_is_nan(bits) ? SB_F32_NAN : bits + 0xfff + (bits >> 13 & 1)) & ~0x1fffu;
        memcpy(bytes + i, &bits, sizeof bits);
    }
}

/* PTX ISA, "Sub-byte Types": .b6p2x16 has an element in the low bits of each byte of shared memory. */
static void pack_u6(uint8_t *bytes, size_t size)
{
    for (size_t group = 0; group < size / 3; group++) {
        uint32_t bits = 0;
        for (unsigned i = 0; i < 4; i++)
            bits |= (bytes[4 * group + i] & 63u) << 6 * i;
        memcpy(bytes + 3 * group, &bits, 3);
    }
}

void sb_tensor_convert(const SbTensorMap *map, bool is_load, uint8_t *bytes, size_t size)
{
    if (sb_tensor_converts(map, is_load))
        (is_load ? round_to_tf32 : pack_u6)(bytes, size);
}

static const char *find_operation(const SbMnemonic *mnemonic)
{
    static const char *const operations[] = {"add", "min", "max", "inc", "dec", "and", "or", "xor"};
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++)
        if (sb_mnemonic_has(mnemonic, operations[i]))
            return operations[i];
    return NULL;
}

static bool is_bitwise(const char *operation)
{
    return g_str_equal(operation, "and") || g_str_equal(operation, "or") || g_str_equal(operation, "xor");
}

/* Each reduction computes what the atom of the same name does in global memory, but for the flushing of f32. */
static bool decode_as_atom(const char *operation, const char *type, bool flushes, SbAtomicOp *op)
{
    char mnemonic[32];
    bool is_half = g_str_has_suffix(type, "f16");
    bool takes_bits = is_bitwise(operation) && (type[0] == 'u' || type[0] == 's');
    g_snprintf(mnemonic, sizeof mnemonic, "atom.%s%s.%c%s", operation, is_half ? ".noftz" : "",
               takes_bits ? 'b' : type[0], type + 1);
    return sb_atomic_decode(mnemonic, flushes || !g_str_equal(type, "f32"), op);
}

/* The manual says that add.f32 flushes subnormals. On an H100 and an H200 it does not. */
bool sb_bulk_reduction_decode(const char *mnemonic, SbAtomicOp *op)
{
    SbMnemonic parsed;
    if (!sb_mnemonic_parse(mnemonic, "shared|global|L2", &parsed))
        return false;
    const char *operation = find_operation(&parsed);
    const SbScalar *type = sb_mnemonic_modifiers(&parsed).types[0];
    return operation && type && decode_as_atom(operation, type->name, false, op);
}

/* Beyond the manual's table, a GPU adds f64, and adds tf32 as f32. It takes s32 as bits, but faults on s64. */
bool sb_tensor_reduction_decode(const char *mnemonic, SbTensorType type, SbAtomicOp *op)
{
    static const struct {
        const char *name;
        bool flushes;
    } types[SB_TENSOR_TYPE_COUNT] = {
        [SB_TENSOR_U32] = {.name = "u32"},
        [SB_TENSOR_I32] = {.name = "s32"},
        [SB_TENSOR_U64] = {.name = "u64"},
        [SB_TENSOR_I64] = {.name = "s64"},
        [SB_TENSOR_F16] = {.name = "f16"},
        [SB_TENSOR_F32] = {.name = "f32"},
        [SB_TENSOR_F64] = {.name = "f64"},
        [SB_TENSOR_BF16] = {.name = "bf16"},
        [SB_TENSOR_TF32] = {.name = "f32"},
        [SB_TENSOR_F32_FTZ] = {.name = "f32", .flushes = true},
        [SB_TENSOR_TF32_FTZ] = {.name = "f32", .flushes = true},
    };
    SbMnemonic parsed;
    if (!types[type].name || !sb_mnemonic_parse(mnemonic, "shared|global|L2", &parsed))
        return false;
    const char *operation = find_operation(&parsed);
    if (!operation || (type == SB_TENSOR_I64 && is_bitwise(operation)))
        return false;
    return decode_as_atom(operation, types[type].name, types[type].flushes, op);
}
