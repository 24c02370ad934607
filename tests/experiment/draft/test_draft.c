#include "experiment/draft/draft.h"
#include "support/command.h"
#include "support/trial.h"

static const char *draft(Trial *trial, const char *name, const char *source)
{
    g_autoptr(GError) error = NULL;
    char *text = sb_draft_experiment(scratch_write(trial->scratch, name, source, -1), &error);
    trial->message = error ? sb_pool_strdup(trial->pool, error->message) : "";
    return sb_pool_own(trial->pool, text, g_free);
}

static void one_kernel_gives_inputs_outputs_and_sizes(void)
{
    g_autoptr(Trial) trial = trial_new();
    const char *text = trial_expect(trial, draft(trial, "a \"b\": #c.ptx",
                                                 ".version 8.0\n.target sm_80\n.address_size 64\n"
                                                 ".visible .entry _Z1kPKdPi(.param .u64 a, .param .u64 b) .reqntid 96\n"
                                                 "{ .reg .b64 %b; ld.param.u64 %b, [b]; st.global.u32 [%b], 1; }\n"));
    const SbCell *cell = &must_compile(trial, text)->cells[0];
    g_assert_cmpuint(cell->block.x, ==, 96);
    g_assert_true(cell->buffers[0].type == SB_F64 && cell->buffers[0].output_count == 0);
    g_assert_true(cell->buffers[1].type == SB_I32 && cell->buffers[1].output_count > 0);
}

static void every_variant_compiles_as_printed(void)
{
    g_autoptr(Trial) trial = trial_new();
    const char *text = trial_expect(
        trial,
        draft(trial, "k.cu",
              "struct Pair { int a, b; };\n"
              "// __global__ void retired(float *x) {}\n"
              "extern \"C\" __global__ void saxpy(int n, float a, const float *x, float *y) { y[n] += a * x[n]; }\n"
              "__global__ void odd(double2 *block, int i, Pair pair, bool, float3 v) { block[i] = block[0]; }\n"
              "__global__ void odd(int *x, int rows, int cols) \n"
              "{ extern __shared__ int s[]; x[threadIdx.y + blockIdx.y] = *s; }\n"
              "namespace ns { template <typename T, int BLOCK, bool FAST = true>\n"
              "__global__ void scale(const T *in, T *out, T by) { *out = *in * by; } }\n"));
    assert_contains(text, "x: {type: f32, count: n, init: normal}");
    assert_contains(text, "y: {type: f32, count: n, init: normal, output: true}");
    assert_contains(text, "args: [n, a, x, y]");
    assert_contains(text, "threads: [rows, cols], shared:");
    assert_contains(text, "\"ns::scale<float, ${block}>\"");
    g_assert_cmpuint(sb_experiment_variant_count(trial_expect(trial, trial_load(trial, text))), ==, 4);
    trial->overrides.blocks = "64";
    for (; trial->variant < 4; trial->variant++)
        g_assert_cmpuint(must_compile(trial, text)->failures.count, ==, 0);
}

static void descriptors_and_clusters_are_proposed(void)
{
    g_autoptr(Trial) trial = trial_new();
    const char *text = trial_expect(
        trial,
        draft(
            trial, "k.ptx",
            ".version 8.0\n.target sm_90a\n.address_size 64\n"
            ".visible .entry k(.param .align 64 .b8 a[128], .param .u64 b, .param .u64 c, .param .u64 d,\n"
            "                  .param .u64 e) .reqnctapercluster 2, 2\n"
            "{ .reg .b64 %p<6>; .reg .b32 %r; mov.b64 %p0, a; cvta.param.u64 %p1, %p0; ld.param.u64 %p2, [b];\n"
            "ld.param.u64 %p3, [c]; ld.param.u64 %p4, [d]; ld.param.u64 %p5, [e]; prefetch.tensormap [%p1];\n"
            "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes\n"
            "    [%r], [%p1, {%r, %r, %r}], [%r];\n"
            "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%p2, {%r, %r}], [%r];\n"
            "tex.1d.v4.s32.s32 {%r, _, _, _}, [%p3, {%r}]; tex.a2d.v4.f32.f32 {%r, _, _, _}, [%p4, {%r, %r, %r, %r}];\n"
            "sust.b.2d.b32.trap [%p5, {%r, %r}], {%r}; wgmma.fence.sync.aligned; }\n"));
    assert_contains(text, "archs: [sm_90a]");
    const SbCell *cell = &must_compile(trial, text)->cells[0];
    const SbLaunch *launch = cell->launches;
    g_assert_true(sb_dim_equal(launch->cluster, (SbDim){2, 2, 1}));
    g_assert_true(launch->map_count == 1 && launch->maps->map.rank == 3);
    g_assert_cmpuint(cell->buffers[launch->maps->base.buffer].output_count, ==, 0);
    g_assert_cmpuint(cell->buffers[launch->stored_maps->argument.base.buffer].output_count, >, 0);
    const SbTextureArgument *images = launch->textures;
    g_assert_true(images[0].texture.geometry == SB_TEXTURE_LINEAR && images[0].texture.type == SB_I32);
    g_assert_cmpint(images[1].texture.geometry, ==, SB_TEXTURE_2D_LAYERED);
    g_assert_true(images[2].texture.is_surface && cell->buffers[images[2].base.buffer].output_count > 0);
}

static void simple_kernels_run_as_printed(void)
{
    g_autoptr(Trial) trial = trial_new();
    const char *text =
        trial_expect(trial, draft(trial, "k.cu",
                                  "__global__ void add(float *a, float *b, float *c, int n)\n"
                                  "{ int i = blockDim.x * blockIdx.x + threadIdx.x; if (i < n) c[i] = a[i] + b[i]; }\n"
                                  "__global__ void rows(const int *x, int *sums, int width)\n"
                                  "{ for (int i = threadIdx.x; i < width; i += blockDim.x)\n"
                                  "      atomicAdd(&sums[blockIdx.x], x[blockIdx.x * width + i]); }\n"
                                  "__global__ void firsts(const int *x, int *first, int n)\n"
                                  "{ if (threadIdx.x == 0) first[blockIdx.x] = x[blockIdx.x * blockDim.x]; }\n"));
    g_autoptr(Command) command =
        command_run("run", scratch_write(trial->scratch, "e.yaml", text, -1), "--backend", "sim", "--runs", "2", NULL);
    assert_verdict(command, "add", "bitwise-reproducible", NULL);
    assert_verdict(command, "rows", "bitwise-reproducible", NULL);
    assert_verdict(command, "firsts", "within-tolerance", "block-size");
}

static void the_code_and_its_project_tell_more_than_the_signature(void)
{
    g_autoptr(Trial) trial = trial_new();
    scratch_write(trial->scratch, "include/lock.h", "typedef struct { int word; } Lock;\n", -1);
    const char *text = trial_expect(
        trial, draft(trial, "src/kernels/k.cu",
                     "#include <lock.h>\n"
                     "template <class T, int BlockSize> __global__ void k(T *in, T *out, Lock *lock, int n)\n"
                     "{ out[atomicAdd(&lock->word, 1) % n] = in[threadIdx.x] * BlockSize; }\n"
                     "template __global__ void k<int, 512>(int *, int *, Lock *, int);\n"
                     "template __global__ void k<float, 512>(float *, float *, Lock *, int);\n"));
    assert_contains(text, "/include]\n");
    assert_contains(text, "in: {type: f32, count: n, init: normal}\n");
    assert_contains(text, "out: {type: f32, count: n, init: 0, output: true}\n");
    assert_contains(text, "lock: {type: u32, count: n, init: 0, output: true}");
    assert_contains(text, "{kernel: \"k<float, ${block}>\", threads: n, args");
}

static void a_source_that_does_not_compile_is_still_drafted(void)
{
    g_autoptr(Trial) trial = trial_new();
    const char *text =
        trial_expect(trial, draft(trial, "k.cu", "#include \"absent.h\"\n__global__ void k(real *x, size_t n) {}\n"));
    assert_contains(text, "absent.h");
    g_assert_cmpstr(must_plan(trial, text)->cells[0].launches[0].name, ==, "k");
    assert_refused(trial, draft(trial, "k.cu", "int main() {}\n"), "found no kernel");
    assert_refused(trial, draft(trial, "k.py", ""), "is not a .cu");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/draft/one-kernel-gives-inputs-outputs-and-sizes", one_kernel_gives_inputs_outputs_and_sizes);
    g_test_add_func("/draft/every-variant-compiles-as-printed", every_variant_compiles_as_printed);
    g_test_add_func("/draft/a-source-that-does-not-compile-is-still-drafted",
                    a_source_that_does_not_compile_is_still_drafted);
    g_test_add_func("/draft/simple-kernels-run-as-printed", simple_kernels_run_as_printed);
    g_test_add_func("/draft/the-code-and-its-project-tell-more", the_code_and_its_project_tell_more_than_the_signature);
    ADD_TEST(descriptors_and_clusters_are_proposed);
    return g_test_run();
}
