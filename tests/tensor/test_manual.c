/* What no recording shows: the forms that need Blackwell, which rest on the PTX manual, and the wording of errors. */
#include "sim/isa/tensor_copy.h"
#include "sim/isa/tensor_descriptor.h"
#include "support/files.h"

enum { ADDRESS = 0x10000, SHARED = 1024 };

static SbTensorMap matrix(SbTensorType type, uint32_t width, uint32_t height, SbSwizzle swizzle)
{
    return (SbTensorMap){.type = type,
                         .rank = 2,
                         .shape = {256, 10},
                         .strides = {1024},
                         .box = {width, height},
                         .element_strides = {1, 1},
                         .swizzle = swizzle};
}

/* "0<2048+32 32<fill+32 = 64" gives each run's shared offset, global offset and size, then the bytes counted.
 * Or it is the broken rule. The result lasts until the next call. */
static const char *plan(SbTensorMap given, const char *mode_words, bool is_load, const int32_t *coordinates)
{
    static char text[2048];
    uint8_t bytes[SB_TENSOR_MAP_SIZE];
    SbTensorMap map;
    SbTensorMode mode;
    uint64_t address;
    uint32_t counted;
    g_autofree char *mnemonic = g_strconcat("cp.async.bulk.tensor.", mode_words, NULL);
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(SbTensorRun));
    g_assert_true(sb_tensor_mode_decode(mnemonic, &mode));
    sb_tensor_map_encode(&given, ADDRESS, bytes);
    const char *broken = sb_tensor_map_decode(bytes, &map, &address);
    if (!broken)
        broken = sb_tensor_copy_plan(&map, mode, is_load, coordinates, (uint32_t[]){0, 256}, SHARED, runs, &counted);
    if (broken) {
        g_assert_cmpuint(runs->len, ==, 0);
        return broken;
    }
    g_autoptr(GString) described = g_string_new("");
    for (unsigned i = 0; i < runs->len; i++) {
        SbTensorRun run = g_array_index(runs, SbTensorRun, i);
        if (run.in_bounds)
            g_string_append_printf(described, "%u<%u+%u ", run.shared - SHARED, (unsigned)run.global, run.size);
        else
            g_string_append_printf(described, "%u<fill+%u ", run.shared - SHARED, run.size);
    }
    g_snprintf(text, sizeof text, "%s= %u", described->str, counted);
    return text;
}

static void modes_give_their_operand_counts(void)
{
    static const struct {
        const char *words;
        SbTensorMode mode; /* of rank 0 if it is refused */
    } rows[] = {
        {"1d.shared::cluster.global.mbarrier::complete_tx::bytes", {SB_TENSOR_TILE, 1, 1, 0}},
        {"5d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes.multicast::cluster.cta_group::2.L2::cache_hint",
         {SB_TENSOR_IM2COL, 5, 5, 3}},
        {"3d.global.shared::cta.im2col_no_offs.bulk_group", {SB_TENSOR_IM2COL_NO_OFFSETS, 3, 3, 0}},
        {"2d.tile::gather4.shared::cta.global", {SB_TENSOR_GATHER4, 2, 5, 0}},
        {"2d.global.shared::cta.tile::scatter4", {SB_TENSOR_SCATTER4, 2, 5, 0}},
        {.words = "3d.tile::gather4"},
        {.words = "2d.im2col"},
        {.words = "3d.im2col::w"},
        {.words = "3d.im2col::w::128"},
        {.words = "6d.tile"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *mnemonic = g_strconcat("cp.async.bulk.tensor.", rows[i].words, NULL);
        SbTensorMode mode;
        g_assert_cmpint(sb_tensor_mode_decode(mnemonic, &mode), ==, rows[i].mode.rank != 0);
        if (rows[i].mode.rank == 0)
            continue;
        g_assert_cmpint(mode.access, ==, rows[i].mode.access);
        g_assert_cmpint(mode.rank, ==, rows[i].mode.rank);
        g_assert_cmpint(mode.coordinate_count, ==, rows[i].mode.coordinate_count);
        g_assert_cmpint(mode.offset_count, ==, rows[i].mode.offset_count);
    }
}

static void rows_that_adjoin_are_one_run(void)
{
    SbTensorMap map = matrix(SB_TENSOR_F32, 256, 4, SB_SWIZZLE_NONE);
    g_assert_cmpstr(plan(map, "2d", true, (int32_t[]){0, 8}), ==, "0<8192+2048 2048<fill+2048 = 4096");
    g_assert_cmpstr(plan(map, "2d", false, (int32_t[]){0, 8}), ==, "0<8192+2048 = 4096");
}

static void gather_and_scatter_take_four_rows(void)
{
    SbTensorMap map = matrix(SB_TENSOR_U8, 32, 1, SB_SWIZZLE_NONE);
    const int32_t coordinates[] = {16, 2, 5, 10, 0};
    g_assert_cmpstr(plan(map, "2d.tile::gather4", true, coordinates), ==,
                    "0<2064+32 32<5136+32 64<fill+32 96<16+32 = 128");
    g_assert_cmpstr(plan(map, "2d.tile::scatter4", false, coordinates), ==, "0<2064+32 32<5136+32 96<16+32 = 128");
    assert_contains(plan(map, "2d.tile::gather4", false, coordinates), "direction");
    assert_contains(plan(map, "2d.tile::scatter4", false, (int32_t[]){0, 0, 0, 0, -1}), "negative");
    map.box[1] = 4;
    assert_contains(plan(map, "2d.tile::gather4", true, coordinates), "one row high");
}

static void wider_atoms_follow_the_manuals_tables(void)
{
    const int32_t origin[] = {0, 0};
    g_assert_cmpstr(plan(matrix(SB_TENSOR_U8, 128, 3, SB_SWIZZLE_128_ATOM_64), "2d", true, origin), ==,
                    "0<0+128 192<1024+64 128<1088+64 256<2048+128 = 384");
    g_assert_cmpstr(plan(matrix(SB_TENSOR_U8, 128, 3, SB_SWIZZLE_128_ATOM_32), "2d", true, origin), ==,
                    "0<0+128 160<1024+32 128<1056+32 224<1088+32 192<1120+32 320<2048+64 256<2112+64 = 384");
    assert_contains(plan(matrix(SB_TENSOR_U8, 128, 2, SB_SWIZZLE_128_ATOM_32_FLIP_8), "2d", true, origin),
                    "0<0+128 168<1024+8 160<1032+8 184<1040+8 176<1048+8 136<1056+8 ");
}

static void packed_elements_are_padded_in_shared_memory(void)
{
    SbTensorMap u4 = matrix(SB_TENSOR_U4_PADDED, 128, 1, SB_SWIZZLE_NONE);
    SbTensorMap u6 = matrix(SB_TENSOR_U6_PADDED, 128, 2, SB_SWIZZLE_128);
    g_assert_cmpstr(plan(matrix(SB_TENSOR_U4, 64, 1, SB_SWIZZLE_NONE), "2d", true, (int32_t[]){224, 0}), ==,
                    "0<112+16 16<fill+16 = 32");
    g_assert_cmpstr(plan(u4, "2d", true, (int32_t[]){128, 0}), ==,
                    "0<64+8 16<72+8 32<80+8 48<88+8 64<96+8 80<104+8 96<112+8 112<120+8 = 64");
    assert_contains(plan(u6, "2d", true, (int32_t[]){128, 0}), " 112<180+12 144<1120+12 128<1132+12 ");
    assert_contains(plan(u6, "2d", true, (int32_t[]){128, 0}), "= 192");
    assert_contains(plan(u6, "2d", true, (int32_t[]){64, 0}), "multiple of 128");
    assert_contains(plan(u4, "2d", false, (int32_t[]){0, 0}), "not stored");
    u4.box[0] = 64;
    assert_contains(plan(u4, "2d", true, (int32_t[]){0, 0}), "128 wide");
}

static void a_store_packs_six_bit_elements(void)
{
    SbTensorMap map = matrix(SB_TENSOR_U6_PADDED, 128, 1, SB_SWIZZLE_NONE);
    uint8_t bytes[16] = {0xc1, 0x02, 0x43, 0x3f, [15] = 0xff};
    const uint8_t packed[12] = {0x81, 0x30, 0xfc, [11] = 0xfc};
    g_assert_false(sb_tensor_converts(&map, true));
    g_assert_cmpuint(sb_tensor_source_size(&map, true, 12), ==, 12);
    g_assert_cmpuint(sb_tensor_source_size(&map, false, 12), ==, 16);
    sb_tensor_convert(&map, false, bytes, 12);
    g_assert_cmpmem(bytes, 12, packed, 12);
}

static void broken_rules_are_named(void)
{
    SbTensorMap map = matrix(SB_TENSOR_F32, 256, 1, SB_SWIZZLE_NONE);
    assert_contains(plan(map, "2d", true, (int32_t[]){2, 0}), "multiple of 16 bytes");
    assert_contains(plan(map, "1d", true, (int32_t[]){0}), "same number of dimensions");
    SbTensorMap volume = {.rank = 4,
                          .shape = {16, 4, 4, 4},
                          .box = {256, 256, 256, 256},
                          .element_strides = {1, 1, 1, 1},
                          .channels = 16,
                          .pixels = 8};
    assert_contains(plan(volume, "4d", true, (int32_t[4]){0}), "larger than shared memory");
    assert_contains(plan(volume, "4d.im2col", true, (int32_t[4]){0}), "needs an im2col tensor map");
    volume.is_im2col = true;
    assert_contains(plan(volume, "4d.im2col", true, (int32_t[]){0, 4, 0, 0}), "within its bounding box");
    assert_contains(plan(volume, "4d.im2col", true, (int32_t[4]){0}), "less than 256");
}

static void other_bytes_are_no_map(void)
{
    uint8_t bytes[SB_TENSOR_MAP_SIZE] = {0};
    SbTensorMap map;
    uint64_t address;
    assert_contains(sb_tensor_map_decode(bytes, &map, &address), "no global address");
    for (unsigned value = 1; value <= UINT8_MAX; value++) {
        memset(bytes, (int)value, sizeof bytes);
        assert_contains(sb_tensor_map_decode(bytes, &map, &address), "not a tensor map");
    }
}

static void swizzle_and_atomicity_are_replaced_in_any_order(void)
{
    uint8_t bytes[SB_TENSOR_MAP_SIZE];
    SbTensorMap map = matrix(SB_TENSOR_U8, 32, 1, SB_SWIZZLE_32);
    SbTensorField field;
    uint64_t address;
    sb_tensor_map_encode(&map, ADDRESS, bytes);
    g_assert_false(sb_tensor_field_decode("tensormap.replace.tile.swizzle_atomicity.b1024.b64", &field));
    g_assert_true(sb_tensor_field_decode("tensormap.replace.tile.swizzle_atomicity.shared::cta.b1024.b32", &field));
    g_assert_null(sb_tensor_map_replace(bytes, field, 0, 3));
    assert_contains(sb_tensor_map_decode(bytes, &map, &address), "only the 128-byte swizzle");
    g_assert_null(sb_tensor_map_replace(bytes, SB_FIELD_SWIZZLE_MODE, 0, 3));
    g_assert_null(sb_tensor_map_decode(bytes, &map, &address));
    g_assert_cmpint(map.swizzle, ==, SB_SWIZZLE_128_ATOM_64);

    g_assert_null(sb_tensor_map_replace(bytes, SB_FIELD_SWIZZLE_MODE, 0, 4));
    g_assert_true(sb_tensor_map_decode(bytes, &map, &address) == sb_unsupported_swizzle);
    assert_contains(sb_tensor_map_replace(bytes, SB_FIELD_RANK, 0, 5), "from 0 to 4");
    assert_contains(sb_tensor_map_replace(bytes, SB_FIELD_GLOBAL_STRIDE, 4, 16), "ordinal");
}

static void reductions_into_shared_memory_are_decoded(void)
{
    SbAtomicOp op;
    g_assert_true(sb_bulk_reduction_decode(
        "cp.reduce.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes.min.s32", &op));
    g_assert_cmpuint(op.size, ==, 4);
    g_assert_cmphex(op.apply(1, 0xffffffff, 0), ==, 0xffffffff);
    g_assert_false(sb_bulk_reduction_decode("cp.reduce.async.bulk.global.shared::cta.bulk_group.min.f32", &op));
    g_assert_false(sb_bulk_reduction_decode("cp.reduce.async.bulk.global.shared::cta.bulk_group.add", &op));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/manual/modes", modes_give_their_operand_counts);
    g_test_add_func("/manual/long-runs", rows_that_adjoin_are_one_run);
    g_test_add_func("/manual/four-rows", gather_and_scatter_take_four_rows);
    g_test_add_func("/manual/atoms", wider_atoms_follow_the_manuals_tables);
    g_test_add_func("/manual/padding", packed_elements_are_padded_in_shared_memory);
    g_test_add_func("/manual/packing", a_store_packs_six_bit_elements);
    g_test_add_func("/manual/rules", broken_rules_are_named);
    g_test_add_func("/manual/other-bytes", other_bytes_are_no_map);
    g_test_add_func("/manual/atomicity", swizzle_and_atomicity_are_replaced_in_any_order);
    g_test_add_func("/manual/shared-reductions", reductions_into_shared_memory_are_decoded);
    return g_test_run();
}
