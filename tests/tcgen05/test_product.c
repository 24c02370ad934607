#include "tcgen05/problem.h"

#define HALVES "f32", "f16", "f16", .kind = F16

static const Form unscaled_types[] = {
    {"f32", "bf16", "bf16", .kind = F16},    {"f16", "f16", "f16", .kind = F16},
    {"f32", "tf32", "tf32", .kind = TF32},   {"f32", "e4m3", "e5m2", .kind = F8F6F4},
    {"f16", "e2m3", "e2m1", .kind = F8F6F4}, {"f32", "e2m1", "e3m2", .kind = F8F6F4},
    {"s32", "s8", "u8", .kind = I8},
};

static const Form scaled_types[] = {
    {"f32", "e4m3", "e2m1", .kind = MXF8F6F4, .scale_count = 1, .a_scale_id = 1, .b_scale_id = 3},
    {"f32", "e2m1", "e2m1", .kind = MXF4, .scale_count = 2, .a_scale_id = 2},
    {"f32", "e2m1", "e2m1", .kind = MXF4NVF4, .scale_count = 2, .b_scale_id = 2},
    {"f32", "e2m1", "e2m1", .kind = MXF4NVF4, .scale_count = 4, .ue4m3 = true},
};

static void check_all(const Form *forms, size_t count)
{
    for (size_t i = 0; i < count; i++)
        check_product(&forms[i]);
}

static void every_type_is_read_from_either_memory(void)
{
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(unscaled_types); i++) {
        Form form = unscaled_types[i / 2];
        form.m = 128;
        form.n = 24;
        form.a_in_tmem = i % 2;
        check_product(&form);
    }
}

static void every_type_can_be_transposed(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(unscaled_types); i++) {
        Form form = unscaled_types[i];
        form.m = 64;
        form.n = 48;
        form.transpose_a = form.transpose_b = true;
        form.swizzle = SWIZZLE_32;
        check_product(&form);
    }
}

static void every_swizzle_works_in_either_direction(void)
{
    static const Swizzle swizzles[] = {NO_SWIZZLE, SWIZZLE_32, SWIZZLE_64, SWIZZLE_128};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(swizzles); i++)
        check_product(
            &(Form){HALVES, 128, 72, .swizzle = swizzles[i / 2], .transpose_a = i % 2, .transpose_b = !(i % 2)});
}

static void each_shape_has_its_layout_in_tensor_memory(void)
{
    static const Form shapes[] = {
        {HALVES, 128, 256},
        {HALVES, 64, 8},
        {HALVES, 64, 40, .lane = 16},
        {HALVES, 128, 48, .pair = true, .transpose_b = true},
        {HALVES, 256, 48, .pair = true},
        {HALVES, 32, 64, .weight_stationary = true},
        {HALVES, 64, 128, .weight_stationary = true},
        {HALVES, 128, 64, .weight_stationary = true},
    };
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(shapes); i++) {
        Form form = shapes[i / 2];
        form.a_in_tmem = i % 2;
        check_product(&form);
    }
}

static void factors_are_negated_and_d_is_scaled_or_ignored(void)
{
    static const Form forms[] = {
        {HALVES, 64, 16, .negate_a = true},
        {HALVES, 64, 16, .negate_b = true},
        {HALVES, 64, 16, .negate_a = true, .negate_b = true},
        {HALVES, 64, 16, .ignores_d = true},
        {HALVES, 64, 16, .scale_d = 11},
        {"f16", "f16", "f16", .kind = F16, 64, 16, .scale_d = 2},
    };
    check_all(forms, G_N_ELEMENTS(forms));
}

static void disabled_lanes_keep_their_values(void)
{
    static const Form forms[] = {
        {HALVES, 64, 16, .disables_lanes = true, .lane = 16},
        {HALVES, 128, 32, .disables_lanes = true, .pair = true},
        {HALVES, 256, 16, .disables_lanes = true, .pair = true, .ignores_d = true},
    };
    check_all(forms, G_N_ELEMENTS(forms));
}

static void scale_factors_apply_to_their_runs_of_k(void)
{
    static const Form shapes[] = {
        {.m = 128, .n = 40, .a_in_tmem = true},
        {.m = 128, .n = 80, .pair = true},
        {.m = 256, .n = 48, .pair = true},
        {.m = 128, .n = 40, .sparse = true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(scaled_types); i++) {
        for (const Form *shape = shapes; shape < shapes + G_N_ELEMENTS(shapes); shape++) {
            Form form = scaled_types[i];
            form.m = shape->m;
            form.n = shape->n;
            form.pair = shape->pair;
            form.sparse = shape->sparse;
            form.a_in_tmem = shape->a_in_tmem;
            form.swizzle = SWIZZLE_128;
            check_product(&form);
        }
    }
    check_product(&(Form){"f32", "e5m2", "e4m3", .kind = MXF8F6F4, 128, 256, .scale_count = 1, .ignores_d = true});
}

static void a_sparse_a_takes_the_rows_of_b_that_its_metadata_names(void)
{
    static const Form forms[] = {
        {HALVES, 128, 24, .sparse = true},
        {HALVES, 256, 32, .sparse = true, .pair = true, .selector = 1, .transpose_b = true},
        {HALVES, 32, 64, .sparse = true, .weight_stationary = true},
        {"f32", "tf32", "tf32", .kind = TF32, 128, 16, .sparse = true, .selector = 1, .transpose_b = true},
        {"f32", "e3m2", "e4m3", .kind = F8F6F4, 128, 16, .sparse = true, .a_in_tmem = true, .swizzle = SWIZZLE_64},
        {"s32", "u8", "s8", .kind = I8, 64, 64, .sparse = true, .weight_stationary = true},
        {"s32", "s8", "s8", .kind = I8, 128, 256, .sparse = true},
    };
    check_all(forms, G_N_ELEMENTS(forms));
}

/* With these descriptors, each element of A and B is the byte that fills the first 1024 of shared memory. */
static uint32_t first_sum(const char *mnemonic, SbTcgen05Operands operands, uint8_t element, const uint32_t cells[3])
{
    g_autofree Blocks *blocks = blocks_new();
    SbTcgen05Plan plan;
    memset(blocks->values.shared[0], element, 1024);
    for (size_t i = 0; i < 3; i++)
        blocks->values.cells[0][8 * i][0] = cells[i];
    operands.a = operands.b = layout_descriptor(&(Layout){0});
    operands.enable_d = true;
    make_plan(mnemonic, &operands, &plan);
    execute(&plan, blocks);
    return blocks->values.cells[0][0][0];
}

enum { M128_N8 = 8 << 24 | 1 << 17 };

static void integer_sums_wrap_unless_they_saturate(void)
{
    const char *mnemonic = "tcgen05.mma.cta_group::1.kind::i8";
    const uint32_t cells[3] = {INT32_MAX - 1};
    g_assert_cmphex(first_sum(mnemonic, (SbTcgen05Operands){.instruction = M128_N8 | 0x20}, 1, cells), ==, 0x8000001e);
    g_assert_cmphex(first_sum(mnemonic, (SbTcgen05Operands){.instruction = M128_N8 | 0x28}, 1, cells), ==, INT32_MAX);
}

static void extreme_scale_factors_cancel_overflow_or_are_nan(void)
{
    const char *mnemonic = "tcgen05.mma.cta_group::1.kind::mxf8f6f4.block_scale";
    SbTcgen05Operands operands = {.instruction = M128_N8 | 1 << 23, .scale_a = 8, .scale_b = 16};
    const uint8_t two = 0x40;
    g_assert_cmphex(first_sum(mnemonic, operands, two, (uint32_t[]){0, 254, 0}), ==, f32_bits(128));
    g_assert_cmphex(first_sum(mnemonic, operands, two, (uint32_t[]){0, 254, 254}), ==, SB_F32_INFINITY);
    g_assert_cmphex(first_sum(mnemonic, operands, two, (uint32_t[]){0, 255, 127}), ==, SB_F32_NAN);
}

#define ADD(test) g_test_add_func("/tcgen05/product/" #test, test)

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD(every_type_is_read_from_either_memory);
    ADD(every_type_can_be_transposed);
    ADD(every_swizzle_works_in_either_direction);
    ADD(each_shape_has_its_layout_in_tensor_memory);
    ADD(factors_are_negated_and_d_is_scaled_or_ignored);
    ADD(disabled_lanes_keep_their_values);
    ADD(scale_factors_apply_to_their_runs_of_k);
    ADD(a_sparse_a_takes_the_rows_of_b_that_its_metadata_names);
    ADD(integer_sums_wrap_unless_they_saturate);
    ADD(extreme_scale_factors_cancel_overflow_or_are_nan);
    return g_test_run();
}
