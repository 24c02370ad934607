#include "support/trial.h"

static const char source[] =
    "#include <cuda_fp16.h>\n"
    "struct Inner { char c; double d; };\n"
    "struct View { float *data; int n; Inner inner; short s; };\n"
    "typedef float *Floats;\n"
    "namespace ns { __constant__ float table[4]; static __device__ int counter; }\n"
    "__global__ void scalars(float *x, signed char a, unsigned b, long long c, float d, __half e, bool f) {}\n"
    "__global__ void views(float4 *a, void *b, unsigned long long *c, View *d, unsigned short *e) {}\n"
    "__global__ void by_value(int before, View view) { view.data[0] = ns::table[before] + ns::counter++; }\n"
    "extern \"C\" __global__ void plain(const float *__restrict__ x, int n, Floats y) { y[0] = x[n]; }\n"
    "__global__ void twice(float *x) {}\n__global__ void twice(int *x) {}\n__global__ void twice(float *x, int) {}\n"
    "__global__ void __launch_bounds__(128) bounded() {}\n"
    "__global__ void staged(float *x) { __shared__ float s[8192]; s[threadIdx.x] = 1; *x = s[(int)*x]; }\n";

/* All tests share the source, so that it is compiled once. */
static Trial *trial;

static SbJob *compile_with(const char *buffers, const char *launch)
{
    return trial_compile(trial, sb_pool_printf(trial->pool,
                                               "source: k.cu\nbuffers: {x: {type: f32, count: 8, output: true}, "
                                               "l: {type: i64, count: 8}, h: {type: f16, count: 8}%s}\n"
                                               "launch: {grid: 1, kernel: %s}\n",
                                               buffers, launch));
}

static const SbLaunch *must_launch(const char *launch)
{
    const SbJob *job = trial_expect(trial, compile_with("", launch));
    g_assert_cmpuint(job->failures.count, ==, 0);
    return &job->cells[0].launches[0];
}

static uint64_t param_at(const SbLaunch *launch, size_t offset, SbType type)
{
    return sb_element_get(type, (const char *)g_bytes_get_data(launch->params, NULL) + offset, 0);
}

static void numbers_take_the_signatures_types(void)
{
    const SbLaunch *launch = must_launch("scalars, args: [x + 2, -3, 4e9, 2 ** 53 + 1, 2, 0.5, true]");
    g_assert_true(launch->pointer_count == 1 && launch->pointers[0].byte_offset == 8);
    g_assert_cmphex(param_at(launch, 8, SB_U8), ==, 0xfd);
    g_assert_cmpuint(param_at(launch, 12, SB_U32), ==, 4000000000);
    g_assert_cmpuint(param_at(launch, 16, SB_U64), ==, (1ull << 53) + 1);
    g_assert_cmphex(param_at(launch, 24, SB_U32), ==, 0x40000000);
    g_assert_cmphex(param_at(launch, 28, SB_U16), ==, 0x3800);
    g_assert_cmphex(param_at(launch, 30, SB_U8), ==, 1);
}

static void a_struct_is_laid_out_as_in_c(void)
{
    const SbLaunch *launch =
        must_launch("by_value, args: [1, {struct: [x + 3, {i32: 7}, {struct: [{i8: 9}, {f64: 2}]}, {i16: 5}]}]");
    g_assert_cmpuint(g_bytes_get_size(launch->params), ==, 48);
    g_assert_true(launch->pointers[0].param_offset == 8 && launch->pointers[0].byte_offset == 12);
    g_assert_cmpuint(param_at(launch, 16, SB_I32), ==, 7);
    g_assert_cmpuint(param_at(launch, 24, SB_I8), ==, 9);
    g_assert_cmphex(param_at(launch, 32, SB_F64), ==, 0x4000000000000000);
    g_assert_cmpuint(param_at(launch, 40, SB_I16), ==, 5);
}

static void customary_views_of_a_buffer_are_allowed(void)
{
    g_assert_cmpuint(must_launch("views, args: [x, x, l, x, h]")->pointer_count, ==, 5);
    g_assert_cmpuint(must_launch("views, args: [h, null, {u64: x}, l, null]")->pointer_count, ==, 3);
    g_assert_cmpuint(must_launch("twice(int*), args: [{i32: x}]")->kernel, !=,
                     must_launch("twice, args: [x, 1]")->kernel);
}

static void wrong_launches_are_refused(void)
{
    static const char *const rows[][2] = {
        {"plain, args: [x, 1]", "e.yaml:3: plain takes 3 arguments (const float *__restrict__ x, int n, a pointer)"},
        {"plain, args: [l, 1, x]", "it points to f32, but l holds i64"},
        {"plain, args: [x, x, x]", "argument 2 of plain (int n): it is not a pointer"},
        {"plain, args: [x, 1, 1]", "it is a pointer, but 1 is a number"},
        {"plain, args: [x, 0.5, x]", "0.5 is not an integer"},
        {"plain, args: [x, 2 ** 31, x]", "2147483648 does not fit i32"},
        {"plain, args: [x, {f32: 1}, x]", "1 is stated as f32"},
        {"scalars, args: [x, 0, -1, 0, 0, 0, 0]", "-1 does not fit u32"},
        {"scalars, args: [x, 0, 0, l, 0, 0, 0]", "(long long c): it is not a pointer"},
        {"scalars, args: [x, 0, 0, 0, 0, 0, 2]", "neither true nor false"},
        {"views, args: [l, x, l, x, h]", "it points to f32"},
        {"by_value, args: [1, 2]", "it is a struct of 40 bytes"},
        {"by_value, args: [1, {struct: [x, {i32: 1}]}]", "takes 40 bytes, but its fields make 16"},
        {"by_value, args: [1, {struct: [x, x, x, x, x, x, x]}]", "its fields make 56"},
        {"by_value, args: [1, {struct: [x, 1]}]", "needs its type"},
        {"twice, args: [x]", "\"twice(int*)\""},
        {"scalar", "did you mean 'scalars'?"},
        {"absent", "by_value"},
        {"bounded", "where: block <= 128"},
        {"staged, shared: 40000, args: [x]", "32768 bytes of static and 40000 of dynamic"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_refused(trial, compile_with("", rows[i][0]), rows[i][1]);
}

static void symbols_are_found_by_their_source_names(void)
{
    const char *launch = "plain, args: [x, 1, x]";
    const SbJob *job = trial_expect(
        trial,
        compile_with(", t: {type: f32, count: 4, symbol: table}, c: {type: i32, count: 1, symbol: 'ns::counter'}",
                     launch));
    g_assert_cmpstr(job->cells[0].buffers[3].symbol, ==, "_ZN2ns5tableE");
    assert_contains(job->cells[0].buffers[4].symbol, "2ns7counterE");
    assert_refused(trial, compile_with(", t: {type: f32, count: 5, symbol: table}", launch), "variable table has 16");
    assert_refused(trial, compile_with(", t: {type: f32, count: 1, symbol: tab}", launch), "ns::table");
    assert_refused(trial, compile_with(", t: &t {type: f32, count: 1, symbol: table}, u: *t", launch), "are both");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autoptr(Trial) shared = trial = trial_new();
    scratch_write(shared->scratch, "k.cu", source, -1);
    g_test_add_func("/arguments/numbers-take-the-signatures-types", numbers_take_the_signatures_types);
    g_test_add_func("/arguments/a-struct-is-laid-out-as-in-c", a_struct_is_laid_out_as_in_c);
    g_test_add_func("/arguments/customary-views-of-a-buffer-are-allowed", customary_views_of_a_buffer_are_allowed);
    g_test_add_func("/arguments/wrong-launches-are-refused", wrong_launches_are_refused);
    g_test_add_func("/arguments/symbols-are-found-by-their-source-names", symbols_are_found_by_their_source_names);
    return g_test_run();
}
