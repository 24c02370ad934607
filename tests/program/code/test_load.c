/* Which part of an image a simulated device takes, and what is said when it can take none. */
#include "binary/binary.h"
#include "program/code/images.h"
#include "ptx/ptx.h"
#include "support/command.h"

#define KERNEL ".visible .global .u32 total[3];\n.visible .entry k(.param .u32 n, .param .u64 p)\n{\nret;\n}\n"

static void the_newest_ptx_that_the_device_runs_is_taken(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    GBytes *fatbin =
        fatbin_image(pool, SB_FATBIN_PTX, LIST(HEADER("sm_90a"), HEADER("sm_80"), HEADER("sm_100f"), HEADER("sm_90")));
    static const struct {
        unsigned arch;
        const char *target;
    } choices[] = {{80, "sm_80"}, {89, "sm_80"}, {90, "sm_90a"}, {100, "sm_100f"}, {103, "sm_100f"}, {120, "sm_90"}};
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
        Loaded loaded = LOAD(pool, choices[i].arch, fatbin);
        g_assert_null(loaded.no_ptx);
        g_assert_cmpstr(loaded.code->target, ==, choices[i].target);
    }
    g_assert_cmpstr(LOAD(pool, 75, fatbin).no_ptx, ==, "its PTX is for sm_80; pass --arch sm_80");
    g_assert_cmpstr(LOAD(pool, 90, text_image(pool, HEADER("sm_100a"))).no_ptx, ==,
                    "its PTX is for sm_100a; pass --arch sm_100a");
}

static void assert_describes_kernel(const SbCode *code)
{
    g_assert_cmpuint(code->kernel_count, ==, 1);
    g_assert_cmpstr(code->kernels[0].entry, ==, "k");
    g_assert_cmpuint(code->kernels[0].param_count, ==, 2);
    g_assert_cmpuint(code->kernels[0].params[1].offset, ==, 8);
    g_assert_cmpuint(code->variable_count, ==, 1);
    g_assert_cmpuint(code->variables[0].size, ==, 12);
}

static void registers_come_from_the_cubin_for_the_device(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    GBytes *fatbin =
        compiled_image(pool, HEADER("sm_80") KERNEL, LIST("-fatbin", "-arch=sm_80", "-Xfatbin=-compress-all"));
    const SbCode *same = LOAD(pool, 86, fatbin).code, *newer = LOAD(pool, 90, fatbin).code;
    g_assert_true(same->is_ptx && newer->is_ptx);
    assert_describes_kernel(same);
    g_assert_cmpuint(same->kernels[0].registers, >, 0);
    g_assert_cmpuint(newer->kernels[0].registers, ==, 0);
}

static void code_without_ptx_is_described_and_the_way_out_is_named(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    GBytes *images[] = {
        compiled_image(pool, HEADER("sm_90") KERNEL, LIST("-fatbin", "-gencode=arch=compute_90,code=sm_90")),
        compiled_image(pool, HEADER("sm_90") KERNEL, LIST("-cubin", "-arch=sm_90")),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(images); i++) {
        Loaded loaded = LOAD(pool, 90, images[i]);
        g_assert_false(loaded.code->is_ptx);
        assert_describes_kernel(loaded.code);
        g_assert_cmpstr(loaded.no_ptx, ==,
                        "it has machine code for sm_90 but no PTX; add -gencode arch=compute_90,code=compute_90 to "
                        "nvcc, or use a GPU");
    }
    Loaded mixed = LOAD(pool, 90, images[0], text_image(pool, HEADER("sm_90")));
    g_assert_true(mixed.code->is_ptx && !mixed.no_ptx && mixed.code->kernel_count == 0);
    assert_contains(LOAD(pool, 90, fatbin_image(pool, SB_FATBIN_LTO_IR, LIST("IR"))).no_ptx, "without -dlto");
}

static void the_device_runtime_is_left_out(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    GBytes *runtime = fatbin_image(
        pool, SB_FATBIN_PTX, LIST(HEADER("sm_90") ".visible .func (.param .b32 r) cudaLaunchDeviceV2()\n{\nret;\n}\n"));
    GBytes *program = text_image(pool, HEADER("sm_80") KERNEL);
    g_assert_cmpuint(LOAD(pool, 90, runtime, program).code->parsed->function_count, ==, 1);
    assert_contains(LOAD(pool, 75, runtime, program).no_ptx, "--arch sm_80");
}

static void damage_is_an_error(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    GBytes *whole = fatbin_image(pool, SB_FATBIN_PTX, LIST(HEADER("sm_80") KERNEL));
    for (size_t size = 0; size < g_bytes_get_size(whole); size++)
        g_assert_nonnull(LOAD(pool, 90, sb_pool_own_bytes(pool, g_bytes_new_from_bytes(whole, 0, size))).error);
    assert_contains(LOAD(pool, 90, fatbin_image(pool, SB_FATBIN_CUBIN, LIST("no ELF"))).error, "damaged");
    assert_contains(LOAD(pool, 90, text_image(pool, "\177ELF")).error, "truncated");
    assert_contains(LOAD(pool, 90, text_image(pool, HEADER("sm_80") ".entry {")).error, "PTX:4: expected");
}

static void a_toolkit_is_recognised_where_it_is_not_installed(void)
{
    static const struct {
        const char *path;
        bool in_toolkit;
    } files[] = {
        {"/usr/local/cuda-12.4/bin/../targets/x86_64-linux/include/cub/warp/warp_scan.cuh", true},
        {"/home/a/env/lib/python3.12/site-packages/nvidia/cu13/include/mma.hpp", true},
        {"/sw/gpu/12.8/bin/../include/sm_30_intrinsics.hpp", true},
        {"/sw/gpu/12.8/include/cub/block/block_scan.cuh", true},
        {"/home/a/project/include/reduce.cuh", false},
        {"/home/a/cuda/main.cu", false},
    };
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autoptr(GString) ptx = g_string_new(HEADER("sm_80"));
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        g_string_append_printf(ptx, ".file %zu \"%s\"\n", i + 1, files[i].path);
    const SbPtxModule *module = LOAD(pool, 90, text_image(pool, ptx->str)).code->parsed;
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        g_assert_cmpint(module->files[i].in_toolkit, ==, files[i].in_toolkit);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(the_newest_ptx_that_the_device_runs_is_taken);
    ADD_TEST(registers_come_from_the_cubin_for_the_device);
    ADD_TEST(code_without_ptx_is_described_and_the_way_out_is_named);
    ADD_TEST(the_device_runtime_is_left_out);
    ADD_TEST(damage_is_an_error);
    ADD_TEST(a_toolkit_is_recognised_where_it_is_not_installed);
    return g_test_run();
}
