#include "tensor/evaluate.h"

#include "sim/isa/tensor_copy.h"
#include "sim/isa/tensor_descriptor.h"

/* Where the two memories are taken to lie. */
static const uint64_t global_start = 0x7f0000000000;
static const uint32_t shared_start = 1024;

static const char *make_map(const Case *drawn, SbTensorMap *map, uint64_t *address)
{
    uint8_t bytes[SB_TENSOR_MAP_SIZE] = {0};
    if (drawn->map.rank)
        sb_tensor_map_encode(&drawn->map, global_start + drawn->address, bytes);
    if (drawn->clears_bit_21)
        bytes[8 + 21 / 8] &= ~(1 << 21 % 8);
    for (const Edit *edit = drawn->edits; edit < drawn->edits + drawn->edit_count; edit++) {
        g_autofree char *mnemonic = edit_mnemonic(edit);
        SbTensorField field;
        g_assert_true(sb_tensor_field_decode(mnemonic, &field));
        g_assert_true(sb_tensor_field_has_ordinal(field) == (edit->ordinal >= 0));
        uint64_t value = edit->value + (field == SB_FIELD_GLOBAL_ADDRESS ? global_start : 0);
        const char *broken = sb_tensor_map_replace(bytes, field, MAX(edit->ordinal, 0), value);
        if (broken)
            return broken;
    }
    return sb_tensor_map_decode(bytes, map, address);
}

static void reduce(const SbAtomicOp *op, uint8_t *target, const uint8_t *source, size_t size)
{
    g_assert_cmpuint(size % op->size, ==, 0);
    for (size_t i = 0; i < size; i += op->size) {
        uint64_t old = 0, operand = 0;
        memcpy(&old, target + i, op->size);
        memcpy(&operand, source + i, op->size);
        uint64_t result = op->apply(old, operand, 0);
        memcpy(target + i, &result, op->size);
    }
}

static void move(const Case *drawn, const SbTensorMap *map, const SbAtomicOp *op, uint64_t address, SbTensorRun run,
                 Memories *memories)
{
    uint64_t global_offset = address + run.global - global_start, shared_offset = run.shared - shared_start;
    g_assert_true(shared_offset + run.size <= SHARED_SIZE);
    uint8_t *shared = memories->shared + shared_offset;
    if (!run.in_bounds) {
        g_assert_true(drawn->operation == LOAD);
        sb_tensor_fill(map, shared, run.size);
        return;
    }
    g_assert_true(global_offset < GLOBAL_SIZE && global_offset + run.size <= GLOBAL_SIZE);
    uint8_t *global = memories->global + global_offset;
    if (drawn->operation == REDUCE) {
        reduce(op, global, shared, run.size);
        return;
    }
    bool is_load = drawn->operation == LOAD;
    memcpy(is_load ? shared : global, is_load ? global : shared, run.size);
    sb_tensor_convert(map, is_load, is_load ? shared : global, run.size);
}

const char *evaluate(const Case *drawn, Memories *memories)
{
    g_autofree char *mnemonic = case_mnemonic(drawn);
    SbAtomicOp op = {0};
    memories_fill(memories, drawn);
    if (drawn->operation == BULK_REDUCE) {
        g_assert_true(sb_bulk_reduction_decode(mnemonic, &op));
        reduce(&op, memories->global + drawn->address, memories->shared + drawn->shared, drawn->bulk_size);
        return NULL;
    }

    SbTensorMap map;
    SbTensorMode mode;
    uint64_t address;
    const char *broken = make_map(drawn, &map, &address);
    if (broken)
        return broken;
    if (drawn->operation == REDUCE && !sb_tensor_reduction_decode(mnemonic, map.type, &op))
        return "the type has no such reduction";
    g_assert_true(sb_tensor_mode_decode(mnemonic, &mode));
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(SbTensorRun));
    broken = sb_tensor_copy_plan(&map, mode, drawn->operation == LOAD, drawn->coordinates, drawn->offsets,
                                 shared_start + drawn->shared, runs, &memories->transaction_bytes);
    for (unsigned i = 0; i < runs->len; i++)
        move(drawn, &map, &op, address, g_array_index(runs, SbTensorRun, i), memories);
    return broken;
}
