#include "tcgen05/blocks.h"

static SbTmemOp decode(const char *mnemonic)
{
    SbTmemOp op;
    g_assert_true(sb_tmem_decode(mnemonic, &op));
    return op;
}

/* PTX ISA, "Data Movement Shape": an access covers a rectangle, with each cell once. */
static void assert_rectangle(const SbTmemOp *op, unsigned lanes, unsigned columns)
{
    g_autofree bool *taken = g_new0(bool, SB_TMEM_CELLS);
    unsigned parts = op->register_count << op->packed;
    g_assert_cmpuint(op->lanes, ==, lanes);
    g_assert_cmpuint(32 * parts, ==, lanes * columns);
    for (unsigned thread = 0; thread < 32; thread++) {
        for (unsigned i = 0; i < parts; i++) {
            SbTmemPlace place = sb_tmem_offset(op, columns / 2, thread, i >> op->packed, i & op->packed);
            g_assert_true(place.lane < lanes && place.column < columns);
            g_assert_false(taken[place.column * SB_TMEM_LANES + place.lane]);
            taken[place.column * SB_TMEM_LANES + place.lane] = true;
        }
    }
}

static void every_load_and_store_covers_its_rectangle(void)
{
    static const struct {
        const char *name;
        unsigned lanes, columns, most_repeats;
    } shapes[] = {{"32x32b", 32, 1, 128},
                  {"16x32bx2", 16, 2, 128},
                  {"16x64b", 16, 2, 128},
                  {"16x128b", 16, 4, 64},
                  {"16x256b", 16, 8, 32}};
    static const char *const forms[][2] = {{"ld", ""}, {"ld", ".pack::16b"}, {"st", ""}, {"st", ".unpack::16b"}};
    for (size_t i = 0; i < 4 * G_N_ELEMENTS(shapes); i++) {
        for (unsigned repeats = 1; repeats <= 128; repeats *= 2) {
            g_autofree char *mnemonic = g_strdup_printf("tcgen05.%s.sync.aligned.%s.x%u%s.b32", forms[i % 4][0],
                                                        shapes[i / 4].name, repeats, forms[i % 4][1]);
            SbTmemOp op;
            g_assert_cmpint(sb_tmem_decode(mnemonic, &op), ==, repeats <= shapes[i / 4].most_repeats);
            if (repeats > shapes[i / 4].most_repeats)
                continue;
            g_assert_cmpint(op.stores, ==, i % 4 >= 2);
            g_assert_cmpint(op.has_split, ==, i / 4 == 1);
            assert_rectangle(&op, shapes[i / 4].lanes, shapes[i / 4].columns * repeats << i % 2);
        }
    }
}

static void registers_have_their_known_places(void)
{
    static const struct {
        const char *mnemonic;
        unsigned thread, index, half;
        SbTmemPlace place;
    } known[] = {
        {"tcgen05.ld.sync.aligned.32x32b.x4.b32", 21, 3, 0, {21, 3}},
        {"tcgen05.ld.sync.aligned.32x32b.x4.pack::16b.b32", 21, 3, 1, {21, 7}},
        {"tcgen05.ld.sync.aligned.16x32bx2.x2.b32", 21, 1, 0, {5, 65}},
        {"tcgen05.st.sync.aligned.16x32bx2.x2.unpack::16b.b32", 21, 1, 1, {5, 67}},
        {"tcgen05.ld.sync.aligned.16x64b.x2.b32", 1, 0, 0, {8, 0}},
        {"tcgen05.ld.sync.aligned.16x64b.x2.b32", 6, 1, 0, {1, 3}},
        {"tcgen05.ld.sync.aligned.16x128b.x2.b32", 6, 1, 0, {9, 2}},
        {"tcgen05.ld.sync.aligned.16x128b.x2.b32", 31, 2, 0, {7, 7}},
        {"tcgen05.st.sync.aligned.16x256b.x2.b32", 6, 1, 0, {1, 5}},
        {"tcgen05.st.sync.aligned.16x256b.x2.b32", 29, 6, 0, {15, 10}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        SbTmemOp op = decode(known[i].mnemonic);
        SbTmemPlace place = sb_tmem_offset(&op, 64, known[i].thread, known[i].index, known[i].half);
        g_assert_cmpuint(place.lane, ==, known[i].place.lane);
        g_assert_cmpuint(place.column, ==, known[i].place.column);
    }
}

static void runs_are_as_long_as_they_can_be(void)
{
    const SbTmemSet set = {{{510, 2, {~0U, ~0U, ~0U, ~0U}}, {7, 3, {0}}, {1, 2, {1, 0xf0000000, 1, 0x80000000}}}, 3};
    static const uint32_t expected[][2] = {{510 * 128, 256}, {128, 1}, {188, 5}, {255, 2}, {316, 5}, {383, 1}};
    SbTmemRun run = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        g_assert_true(sb_tmem_next_run(&set, &run));
        g_assert_cmpuint(run.first, ==, expected[i][0]);
        g_assert_cmpuint(run.count, ==, expected[i][1]);
    }
    g_assert_false(sb_tmem_next_run(&set, &run));
}

typedef struct {
    const char *mnemonic;
    unsigned blocks, rows, chunks, element_bits;
    unsigned warps[4]; /* for each 32 rows, a bit for each warp that receives them */
    Swizzle swizzle;
} Copy;

enum { COLUMN = 500 };

static uint32_t copied_element(const Copy *copy, unsigned block, unsigned row, unsigned index)
{
    return (block * 101 + row * 37 + row / 16 + index * 11) % (1U << copy->element_bits);
}

static bool is_defined(unsigned row, unsigned index)
{
    return row != 3 || index != 9;
}

static void assert_row(const Copy *copy, const Blocks *blocks, unsigned block, unsigned row, unsigned lane)
{
    unsigned shift = copy->element_bits == 4 ? 2 : 0;
    for (unsigned i = 0; i < 16 * copy->chunks; i++) {
        g_assert_cmphex(blocks->values.cells[block][COLUMN + i / 4][lane] >> i % 4 * 8 & 0xff, ==,
                        copied_element(copy, block, row, i) << shift);
        g_assert_cmphex(blocks->masks.cells[block][COLUMN + i / 4][lane] >> i % 4 * 8 & 0xff, ==,
                        !is_defined(row, i) << shift);
    }
}

static void check_copy(const Copy *copy)
{
    g_autofree Blocks *blocks = blocks_new();
    Layout layout = {2048, 128, 1024, copy->swizzle, false};
    for (unsigned block = 0; block < copy->blocks; block++)
        for (unsigned row = 0; row < copy->rows; row++)
            for (unsigned i = 0; i < 16 * copy->chunks; i++)
                put_shared(blocks, block, chunk_address(&layout, row, i / 16), i % 16 * copy->element_bits,
                           copy->element_bits, copied_element(copy, block, row, i), is_defined(row, i));
    SbTcgen05Plan plan;
    make_plan(copy->mnemonic, &(SbTcgen05Operands){.d = COLUMN, .a = layout_descriptor(&layout)}, &plan);
    g_assert_null(execute(&plan, blocks));
    g_assert_cmpuint(plan.chunk_count, ==, copy->rows * copy->chunks);
    g_assert_cmpuint(count_cells(&plan.reads[0]), ==, 0);
    g_assert_cmpuint(count_cells(&plan.writes[0]) + count_cells(&plan.writes[1]), ==,
                     copy->blocks * copy->chunks * 512);
    for (unsigned block = 0; block < copy->blocks; block++)
        for (unsigned row = 0; row < copy->rows; row++)
            for (unsigned warp = 0; warp < 4; warp++)
                if (copy->warps[row / 32] >> warp & 1)
                    assert_row(copy, blocks, block, row, 32 * warp + row % 32);
}

static void a_copy_gives_each_warp_its_rows(void)
{
    static const Copy copies[] = {
        {"tcgen05.cp.cta_group::1.128x256b", 1, 128, 2, 8, {1, 2, 4, 8}, NO_SWIZZLE},
        {"tcgen05.cp.cta_group::2.128x256b", 2, 128, 2, 8, {1, 2, 4, 8}, SWIZZLE_128},
        {"tcgen05.cp.cta_group::1.128x128b", 1, 128, 1, 8, {1, 2, 4, 8}, SWIZZLE_32},
        {"tcgen05.cp.cta_group::1.64x128b.warpx2::02_13", 1, 64, 1, 8, {0x5, 0xa}, NO_SWIZZLE},
        {"tcgen05.cp.cta_group::1.64x128b.warpx2::01_23", 1, 64, 1, 8, {0x3, 0xc}, NO_SWIZZLE},
        {"tcgen05.cp.cta_group::2.32x128b.warpx4", 2, 32, 1, 8, {0xf}, NO_SWIZZLE},
        {"tcgen05.cp.cta_group::1.128x256b.b8x16.b6x16_p32", 1, 128, 2, 6, {1, 2, 4, 8}, SWIZZLE_64},
        {"tcgen05.cp.cta_group::1.32x128b.warpx4.b8x16.b4x16_p64", 1, 32, 1, 4, {0xf}, NO_SWIZZLE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(copies); i++)
        check_copy(&copies[i]);
}

static void a_shift_moves_eight_columns_of_one_warp_by_a_lane(void)
{
    g_autofree Blocks *blocks = blocks_new();
    for (unsigned i = 0; i < 2 * 16 * SB_TMEM_LANES; i++)
        put_cell(blocks, i % 2, (SbTmemPlace){i / 32, i / 2 % 16}, 0, 32, i, i / 32 != 70);
    SbTcgen05Plan plan;
    make_plan("tcgen05.shift.cta_group::2.down", &(SbTcgen05Operands){.d = 64 << 16 | 4}, &plan);
    g_assert_null(execute(&plan, blocks));
    for (unsigned i = 0; i < 2 * 16 * SB_TMEM_LANES; i++) {
        unsigned lane = i / 32, column = i / 2 % 16;
        unsigned moved = lane >= 64 && lane < 95 && column >= 4 && column < 12;
        g_assert_cmpuint(blocks->values.cells[i % 2][column][lane], ==, i + 32 * moved);
        g_assert_cmpuint(blocks->masks.cells[i % 2][column][lane], ==, lane + moved == 70);
    }
}

#define ADD(test) g_test_add_func("/tcgen05/movement/" #test, test)

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD(every_load_and_store_covers_its_rectangle);
    ADD(registers_have_their_known_places);
    ADD(runs_are_as_long_as_they_can_be);
    ADD(a_copy_gives_each_warp_its_rows);
    ADD(a_shift_moves_eight_columns_of_one_warp_by_a_lane);
    return g_test_run();
}
