/* `samebits init` as a user runs it, and then `samebits run` on what it printed. */
#include <unistd.h>

#include "support/command.h"

static const char kernels[] =
    "#define ROWS (2 * WARP)\n"
    "const int WARP = 32;\n"
    "#define I (blockIdx.x * blockDim.x + threadIdx.x)\n"
    "__global__ void no_barrier(const float *x, float *y) { __shared__ float s[256]; s[threadIdx.x] = x[I];\n"
    "    y[I] = s[blockDim.x - 1 - threadIdx.x]; }\n"
    "__global__ void all_store(const float *x, float *y, int n) { y[blockIdx.x] = x[I]; }\n"
    "__global__ void before(const float *x, float *y) { y[I] = x[(int)I - 1]; }\n"
    "__global__ void wide(const float *x, float *y) { extern __shared__ float s[]; s[40 * threadIdx.x] = x[3 * I];\n"
    "    __syncthreads(); y[I] = s[40 * (threadIdx.x ^ 1)]; }\n"
    "__global__ void table(const float *x, float *y, int size) { __shared__ float s[512];\n"
    "    for (int i = threadIdx.x; i < size; i += blockDim.x) s[i] = x[i];\n"
    "    __syncthreads(); y[I] = s[I % size]; }\n"
    "__global__ void mirror(const float *x, float *y) { __shared__ float s[512]; s[threadIdx.x] = x[I];\n"
    "    __syncthreads(); y[I] = s[511 - threadIdx.x]; }\n"
    "__constant__ float weights[4];\n"
    "__global__ void roots(const float *x, float *y, float *z, bool both) { y[I] = sqrtf(x[I]) * weights[I % 4];\n"
    "    if (both)\n"
    "        z[I] = x[I]; }\n"
    "namespace cub { __global__ void rows(float *y, int n, int pitch) { y[blockIdx.x * pitch + threadIdx.x] = n; } }\n"
    "void host(float *y, int count) { dim3 threads(ROWS + 32); // cub::rows<<<1, 7>>>(y, 1, 1);\n"
    "    cub::rows<<<count / 1024, threads>>>(y, count, threads.x); }\n"
    "typedef float real;\n"
    "static __device__ real kept[4096];\n"
    "__global__ void keep(const float *x) { kept[I] = x[I]; }\n"
    "__global__ void queue(int *slots, int *length) { slots[atomicAdd(length, 1)] = I; }\n";

static Scratch *scratch;
static Command *init, *run;

/* The variant's part of the draft, with its comments unwrapped. It lives as long as `init`. */
static const char *section(const char *variant)
{
    const char *start = strstr(init->out, sb_pool_printf(init->pool, "\n  %s:\n", variant));
    g_assert_nonnull(start);
    const char *end = strstr(start, "\n\n");
    g_autoptr(GString) text = g_string_new_len(start, end ? end - start : -1);
    g_string_replace(text, "\n    #   ", " ", 0);
    return sb_pool_strdup(init->pool, text->str);
}

static void assert_runs_every_line(const char *name)
{
    const SbVariantResult *variant = assert_verdict(run, name, "bitwise-reproducible", NULL);
    g_assert_cmpuint(variant->coverage.line_count, >, 0);
    g_assert_cmpuint(sb_coverage_missed(&variant->coverage), ==, 0);
}

static void a_real_race_stays_in_the_draft(void)
{
    assert_finding(run, assert_verdict(run, "no_barrier", "racy", "data-race"), "data-race", 5);
    assert_finding(run, assert_verdict(run, "all_store", "racy", "data-race"), "data-race", 6);
    assert_contains(init->err, "no_barrier: The trial found data-race at k.cu:");
    assert_contains(section("all_store"), "other guesses had a defect too");
}

static void a_failed_trial_is_named_with_its_fault(void)
{
    assert_contains(init->err, "before: The trial did not succeed: illegal-access at k.cu:7");
    assert_contains(section("before"), "Check the guesses before you suspect the kernel.");
}

static void buffers_and_shared_memory_grow(void)
{
    assert_runs_every_line("wide");
    assert_contains(section("wide"), "x: {type: f32, count: 4 * n, init: normal}   # grown");
    assert_contains(section("wide"), "shared: 4 * 64 * block");
}

static void sizes_and_blocks_are_fitted_to_shared_arrays(void)
{
    assert_runs_every_line("table");
    assert_contains(section("table"), "params: {size: 512}");
    assert_runs_every_line("mirror");
    assert_contains(section("mirror"), "blocks: [512]");
    assert_contains(init->err, "mirror: The trial took block 512 in place of 256");
}

static void flags_and_inputs_are_chosen_to_reach_lines_and_avoid_nan(void)
{
    assert_runs_every_line("roots");
    assert_contains(section("roots"), "both: 1");
    assert_contains(section("roots"), "x: {type: f32, count: n, init: 0.1 + 0.8 * uniform}");
    assert_contains(section("roots"), "symbol: weights");
}

static void the_hosts_launch_is_followed_in_any_namespace(void)
{
    assert_runs_every_line("rows");
    assert_contains(section("rows"), "From the launch at k.cu:21: pitch, the block and the grid.");
    assert_contains(section("rows"), "Guessed: n and the buffers' sizes and contents.");
    assert_contains(section("rows"), "Blocks left out: 64 (the outputs differ)");
    assert_contains(section("rows"), "params: {n: 4096, pitch: block_x}\n    blocks: [96]");
    assert_contains(section("rows"), "kernel: \"cub::rows\", grid: n // 1024,");
}

static void a_variable_of_an_unknown_type_can_be_the_output(void)
{
    assert_runs_every_line("keep");
    assert_contains(section("keep"), "symbol: kept, output: true}   # its type is a guess");
}

static void an_unrelated_kernel_is_not_offered_as_the_deterministic_one(void)
{
    assert_verdict(run, "queue", "racy", "atomic-order");
    g_assert_null(strstr(run->out, "use variant"));
}

static void the_trial_can_be_left_out_or_cut_short(void)
{
    const char *source = scratch_path(scratch, "k.cu");
    g_autoptr(Command) untried = command_run("init", "--no-trial", source, NULL);
    assert_contains(untried->out, "params: {size: 4096}");
    g_assert_cmpstr(untried->err, ==, "");
    g_autoptr(Command) hurried = command_run("init", "--trial-budget", "1e-9", source, NULL);
    assert_status(hurried, 0);
    assert_contains(hurried->out, "params: {size: 4096}");
    assert_contains(hurried->err, "Its time ran out");
    g_autoptr(Command) refused = command_run("init", "--trial-budget", "soon", source, NULL);
    assert_status(refused, 2);
}

/* The register is how cooperative groups find the grid's barrier. */
static void a_kernel_that_synchronises_its_grid_is_launched_cooperatively(void)
{
    const char *source = scratch_write(scratch, "grid.ptx",
                                       ".version 8.0\n.target sm_80\n.address_size 64\n"
                                       ".visible .entry k(.param .u64 y) { .reg .b64 %y; .reg .b32 %r; .reg .pred %p;\n"
                                       "mov.u32 %r, %envreg1; setp.eq.u32 %p, %r, 0; @%p trap;\n"
                                       "ld.param.u64 %y, [y]; red.global.add.u32 [%y], 1; }\n",
                                       -1);
    g_autoptr(Command) command = command_run("init", source, NULL);
    assert_contains(command->out, "cooperative: true");
    g_assert_cmpstr(command->err, ==, "");
}

static void a_header_gets_its_projects_flags_and_its_structs_fields(void)
{
    const char *header =
        scratch_write(scratch, "project/src/k.cuh",
                      "struct View { const real *x; real *y; int unused, n; int *count[3]; };\n"
                      "__global__ void copy(View v) { int i = blockIdx.x * BLOCK + threadIdx.x; v.y[i] = v.x[i];\n"
                      "    atomicAdd(v.count[1], v.n); }\n",
                      -1);
    scratch_write(scratch, "project/src/main.cu",
                  "typedef double real;\n#include \"k.cuh\"\nvoid f(View v) { copy<<<3, BLOCK>>>(v); }\n", -1);
    g_autofree char *commands = g_strdup_printf(
        "[{\"directory\": \"%s\", \"file\": \"src/main.cu\", \"command\": \"nvcc -DBLOCK=160 -c src/main.cu\"}]",
        scratch_path(scratch, "project"));
    scratch_write(scratch, "project/build/compile_commands.json", commands, -1);
    g_autofree char *before = g_get_current_dir();
    g_assert_cmpint(chdir(scratch_path(scratch, "project")), ==, 0);
    g_autoptr(Command) command = command_run("init", header, NULL);
    g_assert_cmpint(chdir(before), ==, 0);
    assert_contains(command->out, "/project/src/main.cu\ncompile_commands: /");
    assert_contains(command->out, "blocks: [160]");
    assert_contains(command->out, "x: {type: f64, count: n, init: normal}\n");
    assert_contains(command->out, "grid: 3, args: [{struct: {x: x, y: y, n: n, count: [null, count_1]}}]");
    assert_contains(command->out, "count_1: {type: i32, count: n, init: 0, output: true}");
    g_assert_cmpstr(command->err, ==, "");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    scratch = scratch_new();
    init = command_run("init", "--trial-budget", "10m", scratch_write(scratch, "k.cu", kernels, -1), NULL);
    assert_status(init, 0);
    run = command_run("run", scratch_write(scratch, "k.yaml", init->out, -1), "--backend=sim", "--runs=2", NULL);
    ADD_TEST(a_real_race_stays_in_the_draft);
    ADD_TEST(a_failed_trial_is_named_with_its_fault);
    ADD_TEST(buffers_and_shared_memory_grow);
    ADD_TEST(sizes_and_blocks_are_fitted_to_shared_arrays);
    ADD_TEST(flags_and_inputs_are_chosen_to_reach_lines_and_avoid_nan);
    ADD_TEST(the_hosts_launch_is_followed_in_any_namespace);
    ADD_TEST(a_variable_of_an_unknown_type_can_be_the_output);
    ADD_TEST(an_unrelated_kernel_is_not_offered_as_the_deterministic_one);
    ADD_TEST(the_trial_can_be_left_out_or_cut_short);
    ADD_TEST(a_kernel_that_synchronises_its_grid_is_launched_cooperatively);
    ADD_TEST(a_header_gets_its_projects_flags_and_its_structs_fields);
    int status = g_test_run();
    command_free(run);
    command_free(init);
    scratch_free(scratch);
    return status;
}
