#include "support/project.h"
#include "support/trial.h"

/* The kernel reads every field as C++ does, so the offsets are judged by the compiler's own code. */
static const char source[] =
    "struct Empty {};\n"
    "namespace ns { template <class T> struct Sized { T size; private: short hidden; public:\n"
    "    __device__ int secret() const { return hidden; } }; }\n"
    "struct Other { char size; };\n"
    "enum Color { RED, GREEN };\n"
    "template <class T, int N> struct Params : ns::Sized<int>, Empty, Other {\n"
    "#ifdef __CUDACC_DEBUG__\n    double only_when_debugging[9];\n#endif\n"
    "    const T *__restrict__ in; T *out; Empty tag; bool flag; Color color;\n"
    "    unsigned low : 3; int high : 9; double weights[N][2]; struct { char c; long long u; } inner[2];\n"
    "    union { int i; float f32; }; struct { float f32; } boxed; float4 vector; int omitted; };\n"
    "namespace { template <class T> __global__ void k(Empty, const Params<T, 3> p, int *right)\n{\n"
    "    *p.out = p.in[0];\n"
    "    *right = p.ns::Sized<int>::size == 70000 && p.secret() == -2 && p.Other::size == 5 && *p.in == 3 && p.flag\n"
    "        && p.color == GREEN && p.low == 5 && p.high == -200 && p.weights[1][0] == 0.1 && !p.weights[1][1]\n"
    "        && p.inner[1].u == 1ll << 40 && p.f32 == 1.5f && p.boxed.f32 == 2 && p.vector.y == 7 && !p.omitted;\n"
    "    if (!*right) __trap();\n} }\n"
    "extern \"C\" __global__ void plain(Empty, Other, int, int *right) { *right = 1; }\n";

#define START                                                                  \
    "source: k.cu\nblocks: 1\nruns: 2\n"                                       \
    "buffers: {x: {type: f32, count: 4, init: i}, y: {type: f32, count: 1},\n" \
    "          right: {type: i32, count: 1, output: true}}\n"

static void fields_land_where_the_compiler_put_them(const void *compiler)
{
    g_autoptr(Project) project = project_new();
    scratch_write(project->scratch, "k.cu", source, -1);
    g_autofree char *yaml = g_strconcat(
        START "launch: {kernel: k<float>, grid: 1, args: [{struct: {}}, {struct: {\n"
              "  Sized: {size: 70000, hidden: -2}, Other: [5], in: x + 3, out: y, tag: {}, flag: true, color: 1,\n"
              "  low: 5, high: -200, weights: [[], [0.1]], inner: [{}, {u: 2 ** 40}], f32: 1.5,\n"
              "  boxed: {struct: {f32: 2}}, vector: [0, 7]}}, right]}\ncompiler: ",
        compiler, NULL);
    scratch_write(project->scratch, "e.yaml", yaml, -1);
    samebits(project, 0, "run e.yaml --backend sim");
    project_edit(project, "e.yaml", "high: -200", "high: -201");
    samebits(project, 1, "run e.yaml --backend sim");
}

static SbJob *compile_with(Trial *trial, const char *kernel, const char *arguments)
{
    return trial_compile(
        trial, sb_pool_printf(trial->pool, START "compiler: nvrtc\nlaunch: {kernel: %s, grid: 1, args: [%s, right]}\n",
                              kernel, arguments));
}

static void a_wrong_field_is_refused_by_name(void)
{
    static const char *const cases[][2] = {
        {"\n  wieghts: []", "e.yaml:8: argument 2 of k<float> (Params<float, 3> p): it has no field 'wieghts'; "
                            "did you mean 'weights'?"},
        {"hiden: 1", "did you mean 'hidden'?"},
        {"size: 1", "'size' is in more than one base class, so write BASE: {size: ...}; the bases are Sized<int>,"},
        {"inner: [{c: 300}]", "field inner[0].c (char): 300 does not fit i8"},
        {"in: right", "field in (float *): it points to f32, but right holds i32"},
        {"in: 4", "it is a pointer, but 4 is a number"},
        {"omitted: x", "it is not a pointer, but x is a buffer"},
        {"omitted: [1]", "it takes one value"},
        {"omitted: {}", "it is no struct"},
        {"low: 8", "8 does not fit its 3 bits"},
        {"i: 1, f32: 1", "i and f32 share their bytes"},
        {"weights: [[1, 2, 3]]", "field weights[0] (double[2]): the list has 3 values, but there is room for 2"},
        {"weights: 1", "(double[3][2]): it is an array"},
        {"flag", "the field 'flag' has no value"},
        {"tag: {struct: [{struct: {a: 1}}]}", "only if the struct around it names its own"},
    };
    g_autoptr(Trial) trial = trial_new();
    scratch_write(trial->scratch, "k.cu", source, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *arguments = sb_pool_printf(trial->pool, "{struct: []}, {struct: {%s}}", cases[i][0]);
        assert_refused(trial, compile_with(trial, "k<float>", arguments), cases[i][1]);
    }
    assert_refused(trial, compile_with(trial, "plain", "{struct: {}}, {struct: {}}, {struct: {a: 1}}"), "no struct");
}

static void code_without_debug_information_takes_only_zeros_or_a_list(void)
{
    g_autoptr(Trial) trial = trial_new();
    scratch_write(trial->scratch, "k.ptx",
                  ".version 8.0\n.target sm_80\n.address_size 64\n"
                  ".entry k(.param .align 4 .b8 s[8], .param .u64 p) { ret; }\n",
                  -1);
#define WITH(fields)                                                    \
    "source: k.ptx\nbuffers: {x: {type: u8, count: 1, output: true}}\n" \
    "launch: {kernel: k, grid: 1, args: [{struct: " fields "}, x]}\n"
    assert_refused(trial, trial_compile(trial, WITH("{a: 1}")), "no debug information");
    assert_refused(trial, trial_compile(trial, WITH("[]")), "the struct takes 8 bytes, but its fields make 1");
    const SbLaunch *launch = must_compile(trial, WITH("{}"))->cells[0].launches;
    g_assert_cmpmem(g_bytes_get_data(launch->params, NULL), 8, "\0\0\0\0\0\0\0", 8);
    launch = must_compile(trial, WITH("[{struct: {}}, {u8: 2}, {i32: 3}]"))->cells[0].launches;
    g_assert_cmpmem(g_bytes_get_data(launch->params, NULL), 8, "\0\2\0\0\3\0\0", 8);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/fields_land_where_the_compiler_put_them/nvcc", "nvcc",
                         fields_land_where_the_compiler_put_them);
    g_test_add_data_func("/fields_land_where_the_compiler_put_them/nvrtc", "nvrtc",
                         fields_land_where_the_compiler_put_them);
    ADD_TEST(a_wrong_field_is_refused_by_name);
    ADD_TEST(code_without_debug_information_takes_only_zeros_or_a_list);
    return g_test_run();
}
