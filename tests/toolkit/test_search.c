/* Finding NVIDIA's files in the layouts of its packages on PyPI. No real toolkit has a library named "probe". */
#include <glib/gstdio.h>

#include "experiment/compile/nvrtc_includes.h"
#include "support/command.h"
#include "toolkit/search.h"

#define SITE "lib/python3.12/site-packages/"

static const char *touch(Scratch *scratch, const char *name)
{
    return scratch_write(scratch, name, "", 0);
}

static const char *touch_program(Scratch *scratch, const char *name)
{
    const char *path = touch(scratch, name);
    g_assert_cmpint(g_chmod(path, 0700), ==, 0);
    return path;
}

static void a_chosen_toolkit_comes_before_pythons_packages(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    const char *expected[] = {touch(scratch, "cuda/extras/CUPTI/lib64/libprobe.so"),
                              touch(scratch, "target/nvidia/cuda_cupti/lib/libprobe.so.12"),
                              touch(scratch, "a [v]env é/" SITE "nvidia/cu13/lib/libprobe.so.13"),
                              touch(scratch, "a [v]env é/" SITE "nvidia/cuda_nvrtc/lib/libprobe.so.12"), NULL};
    g_setenv("CUDA_HOME", scratch_path(scratch, "cuda"), true);
    g_setenv("PYTHONPATH", scratch_path(scratch, "target"), true);
    g_setenv("VIRTUAL_ENV", scratch_path(scratch, "a [v]env é"), true);
    g_auto(GStrv) copies = sb_toolkit_libraries("probe");
    g_assert_cmpstrv(copies, expected);
}

static void the_python_on_the_path_shows_its_environment_and_its_base(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    const char *expected[] = {touch(scratch, "env/" SITE "nvidia/cu13/lib/libprobe.so.13"),
                              touch(scratch, "usr/local/lib/python3.10/dist-packages/nvidia/cu13/lib/libprobe.so.13"),
                              NULL};
    const char *program = touch_program(scratch, "env/" SITE "nvidia/cu13/bin/probe");
    touch(scratch, "env/bin/activate");
    g_assert_cmpint(symlink(touch_program(scratch, "usr/bin/python3.10"), scratch_path(scratch, "env/bin/python3")), ==,
                    0);
    g_autofree char *before = g_strdup(g_getenv("PATH"));
    g_assert_null(sb_toolkit_program("probe"));
    g_setenv("PATH", scratch_path(scratch, "env/bin"), true);
    g_auto(GStrv) copies = sb_toolkit_libraries("probe");
    g_autofree char *found = sb_toolkit_program("probe");
    g_setenv("PATH", before, true);
    g_assert_cmpstrv(copies, expected);
    g_assert_cmpstr(found, ==, program);
}

static void pytorchs_nvrtc_gets_the_pip_line_for_its_missing_headers(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    touch(scratch, "nvidia/cu13/include/cuda_runtime.h");
    g_auto(SbToolkitHeaders) includes =
        sb_toolkit_headers_find(touch(scratch, "nvidia/cu13/lib/libnvrtc.so.13"), 13, 0);
    assert_contains(includes.advice, "`pip install 'nvidia-cuda-crt==13.0.*' 'nvidia-cuda-cccl==13.0.*'`");
    g_assert_cmpuint(includes.folders->len, ==, 1);
}

static void the_headers_of_cuda_12_come_from_three_packages(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    const char *library = touch(scratch, "nvidia/cuda_nvrtc/lib/libnvrtc.so.12");
    touch(scratch, "nvidia/cuda_runtime/include/cuda_runtime.h");
    touch(scratch, "nvidia/cuda_nvcc/include/crt/host_config.h");
    g_auto(SbToolkitHeaders) partial = sb_toolkit_headers_find(library, 12, 8);
    assert_contains(partial.advice, "`pip install 'nvidia-cuda-cccl-cu12==12.8.*'`");

    touch(scratch, "nvidia/cuda_cccl/include/cuda/std/cstdint");
    g_auto(SbToolkitHeaders) whole = sb_toolkit_headers_find(library, 12, 8);
    g_assert_null(whole.advice);
    g_assert_cmpuint(whole.folders->len, ==, 3);
    g_assert_cmpstr(whole.folders->pdata[2], ==, scratch_path(scratch, "nvidia/cuda_cccl/include"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_chosen_toolkit_comes_before_pythons_packages);
    ADD_TEST(the_python_on_the_path_shows_its_environment_and_its_base);
    ADD_TEST(pytorchs_nvrtc_gets_the_pip_line_for_its_missing_headers);
    ADD_TEST(the_headers_of_cuda_12_come_from_three_packages);
    return g_test_run();
}
