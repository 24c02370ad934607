/* Draws copies that keep every rule. */
#include "tensor/cases.h"

#include "model/mix.h"

enum { MOST_BOX_BYTES = 8 * 1024, MOST_TENSOR_BYTES = 48 * 1024 };

int64_t draw(Case *drawn, int64_t least, int64_t most)
{
    drawn->random += 0x9e3779b97f4a7c15;
    return least + (int64_t)(sb_hash_word(drawn->random) % (uint64_t)(most - least + 1));
}

bool chance(Case *drawn, int percent)
{
    return draw(drawn, 0, 99) < percent;
}

/* The bytes of one step along dimension 0. */
static unsigned unit_size(const SbTensorMap *map)
{
    return map->interleave ? 8U << map->interleave : sb_tensor_type_bits(map->type) / 8;
}

static uint32_t draw_row_length(Case *drawn)
{
    const SbTensorMap *map = &drawn->map;
    /* The driver wants a multiple of 16 bytes here too, though it counts elements where the GPU counts slices. */
    if (map->interleave) {
        int64_t multiple = 128 / sb_tensor_type_bits(map->type);
        return multiple * draw(drawn, 1, 16 / multiple);
    }
    int64_t most_chunks = map->swizzle ? 1U << map->swizzle : MIN(16 * unit_size(map), 40);
    int64_t chunks = map->swizzle && chance(drawn, 60) ? most_chunks : draw(drawn, 1, most_chunks);
    return chunks * 16 / unit_size(map);
}

static void draw_box(Case *drawn, uint32_t most_rows)
{
    SbTensorMap *map = &drawn->map;
    for (unsigned i = 1; i < map->rank; i++) {
        int64_t stride = map->element_strides[i];
        int64_t most = MIN(most_rows, 256 / stride);
        int64_t steps = draw(drawn, 1, map->rank == 2 || chance(drawn, 15) ? most : MIN(most, 4));
        map->box[i] = steps * stride - draw(drawn, 0, stride - 1);
        map->shape[i] = draw(drawn, (map->box[i] + 1) / 2, map->box[i] + 4);
        most_rows /= steps;
    }
}

/* Lays the dimensions out in any order, with gaps, and shortens the longest until the tensor fits. */
static void draw_strides(Case *drawn)
{
    SbTensorMap *map = &drawn->map;
    uint64_t alignment = MAX(unit_size(map), 16);
    unsigned first = map->rank > 2 && chance(drawn, 25) ? draw(drawn, 0, map->rank - 2) : 0;
    for (;;) {
        uint64_t size = (map->shape[0] * unit_size(map) + alignment - 1) / alignment * alignment;
        unsigned longest = 1;
        for (unsigned step = 0; step + 1 < map->rank; step++) {
            unsigned i = 1 + (first + step) % (map->rank - 1);
            map->strides[i - 1] = size + alignment * draw(drawn, 0, 2);
            size = map->strides[i - 1] * map->shape[i];
            longest = map->shape[i] > map->shape[longest] ? i : longest;
        }
        if (size <= MOST_TENSOR_BYTES)
            break;
        map->shape[longest] -= (map->shape[longest] + 3) / 4;
    }
    /* Rows may overlap in a load. In a store, their order would show. */
    if (drawn->operation == LOAD && map->rank > 1 && chance(drawn, 8)) {
        unsigned i = draw(drawn, 0, map->rank - 2);
        map->strides[i] = alignment * draw(drawn, 0, 1);
    }
    drawn->address = alignment * draw(drawn, 1, 64);
}

/* Mostly inside the tensor, often across one of its ends, and sometimes beyond them. */
static int32_t draw_coordinate(Case *drawn, int64_t shape, int64_t box)
{
    bool may_be_negative = drawn->operation == LOAD;
    if (chance(drawn, 60))
        return draw(drawn, 0, MAX(shape - box, 0));
    if (chance(drawn, 90))
        return draw(drawn, may_be_negative ? 1 - box : 0, shape - 1);
    return draw(drawn, may_be_negative ? -2 * box : 0, shape + box);
}

static void draw_bounding_box(Case *drawn)
{
    SbTensorMap *map = &drawn->map;
    bool is_load = drawn->operation == LOAD;
    unsigned first = map->interleave ? 0 : 1;
    for (unsigned i = 0; i + 2 < map->rank; i++) {
        int64_t shape = (int64_t)map->shape[first + i];
        int32_t lower = draw(drawn, is_load ? -3 : 0, MIN(2, shape - 1));
        int32_t upper = draw(drawn, MAX(-3, lower + 1 - shape), is_load ? 2 : 0);
        /* A box far to the left, and an offset that makes up for it, use every bit of both. */
        int32_t shift = is_load && chance(drawn, 10) ? draw(drawn, 0, (1 << (16 / (map->rank - 2) - 1)) - 3) : 0;
        map->lower_corner[i] = lower - shift;
        map->upper_corner[i] = upper - shift;
        drawn->coordinates[first + i] = draw(drawn, lower, shape + upper - 1) - shift;
        drawn->offsets[i] = is_load ? shift + draw(drawn, 0, 3) : 0;
    }
}

void draw_copy(Case *drawn, SbTensorType type, bool is_interleaved)
{
    SbTensorMap *map = &drawn->map;
    *map = (SbTensorMap){.type = type, .is_im2col = drawn->is_im2col};
    drawn->rank = map->rank = draw(drawn, map->is_im2col || is_interleaved ? 3 : 1, SB_MOST_TENSOR_RANK);
    map->interleave = is_interleaved ? draw(drawn, SB_INTERLEAVE_16, SB_INTERLEAVE_32) : SB_INTERLEAVE_NONE;
    map->swizzle = map->interleave == SB_INTERLEAVE_32 ? SB_SWIZZLE_32 : draw(drawn, 0, SB_SWIZZLE_128);
    map->fills_nan = type >= SB_TENSOR_F16 && chance(drawn, 50);
    for (unsigned i = 0; i < map->rank; i++)
        map->element_strides[i] = (i > 0 || is_interleaved) && chance(drawn, 25) ? draw(drawn, 2, 8) : 1;

    uint32_t row = draw_row_length(drawn);
    uint32_t most_rows = MOST_BOX_BYTES / MAX(row * unit_size(map), map->swizzle ? 16U << map->swizzle : 16);
    map->shape[0] = draw(drawn, 1, 2 * row + 8);
    if (map->is_im2col) {
        map->channels = is_interleaved ? unit_size(map) * 8 / sb_tensor_type_bits(type) : row;
        map->pixels = draw(drawn, 1, chance(drawn, 80) ? MIN(most_rows, 40) : most_rows);
        for (unsigned i = 1; i < map->rank; i++)
            map->shape[i] = draw(drawn, 1, map->rank == 3 ? 20 : 7);
    } else {
        map->box[0] = row;
        draw_box(drawn, most_rows);
    }
    draw_strides(drawn);

    for (unsigned i = 0; i < map->rank; i++)
        drawn->coordinates[i] = draw_coordinate(drawn, (int64_t)map->shape[i], i == 0 ? row : MAX(map->box[i], 2));
    if (!is_interleaved)
        drawn->coordinates[0] -= drawn->coordinates[0] % (int32_t)(16 / unit_size(map));
    if (map->is_im2col)
        draw_bounding_box(drawn);
}

/* PTX ISA, "cp.reduce.async.bulk.tensor": the pairs in its table. */
static SbTensorType draw_reduction(Case *drawn)
{
    static const struct {
        const char *name;
        unsigned count;
        SbTensorType types[6];
    } reductions[] = {
        {"add", 3, {SB_TENSOR_U32, SB_TENSOR_I32, SB_TENSOR_U64}},
        {"add", 3, {SB_TENSOR_F32, SB_TENSOR_F16, SB_TENSOR_BF16}},
        {"min", 6, {SB_TENSOR_U32, SB_TENSOR_I32, SB_TENSOR_U64, SB_TENSOR_I64, SB_TENSOR_F16, SB_TENSOR_BF16}},
        {"max", 6, {SB_TENSOR_U32, SB_TENSOR_I32, SB_TENSOR_U64, SB_TENSOR_I64, SB_TENSOR_F16, SB_TENSOR_BF16}},
        {"inc", 1, {SB_TENSOR_U32}},
        {"dec", 1, {SB_TENSOR_U32}},
        {"and", 2, {SB_TENSOR_U32, SB_TENSOR_U64}},
        {"or", 2, {SB_TENSOR_U32, SB_TENSOR_U64}},
        {"xor", 2, {SB_TENSOR_U32, SB_TENSOR_U64}},
    };
    unsigned row = draw(drawn, 0, G_N_ELEMENTS(reductions) - 1);
    drawn->reduction = reductions[row].name;
    drawn->values = reductions[row].types[draw(drawn, 0, reductions[row].count - 1)];
    return drawn->values;
}

Case case_draw(const Family *family, unsigned index)
{
    Case drawn = {.random = index,
                  .family = family->name,
                  .index = index,
                  .operation = family->operation,
                  .is_im2col = family->is_im2col};
    for (const char *letter = family->name; *letter; letter++)
        drawn.random = sb_hash_word(drawn.random * 256 + *letter);
    SbTensorType type = drawn.operation == REDUCE ? draw_reduction(&drawn) : draw(&drawn, 0, SB_TENSOR_TF32_FTZ);
    draw_copy(&drawn, type, family->is_interleaved);
    drawn.shared = 128 * draw(&drawn, 0, 23);
    drawn.clears_bit_21 = chance(&drawn, 25);
    if (family->vary)
        family->vary(&drawn);
    return drawn;
}

char *case_mnemonic(const Case *drawn)
{
    const char *mode = !drawn->is_im2col ? "tile" : drawn->operation == LOAD ? "im2col" : "im2col_no_offs";
    if (drawn->operation == LOAD)
        return g_strdup_printf("cp.async.bulk.tensor.%ud.shared::cluster.global.%s.mbarrier::complete_tx::bytes",
                               drawn->rank, mode);
    if (drawn->operation == STORE)
        return g_strdup_printf("cp.async.bulk.tensor.%ud.global.shared::cta.%s.bulk_group", drawn->rank, mode);
    if (drawn->operation == REDUCE)
        return g_strdup_printf("cp.reduce.async.bulk.tensor.%ud.global.shared::cta.%s.%s.bulk_group", drawn->rank,
                               drawn->reduction, mode);
    return g_strdup_printf("cp.reduce.async.bulk.global.shared::cta.bulk_group.%s.%s", drawn->reduction,
                           drawn->bulk_type);
}

char *edit_mnemonic(const Edit *edit)
{
    bool is_wide = g_str_equal(edit->field, "global_address") || g_str_equal(edit->field, "global_stride");
    return g_strdup_printf("tensormap.replace.tile.%s.global.b1024.b%d", edit->field, is_wide ? 64 : 32);
}
