#include "experiment/compile/nvrtc_includes.h"

#include <stdbool.h>

static const struct {
    const char *landmark, *package, *package_for_cuda12;
} sets[] = {
    {"cuda_runtime.h", "nvidia-cuda-runtime", "nvidia-cuda-runtime-cu12"},
    {"crt/host_config.h", "nvidia-cuda-crt", "nvidia-cuda-nvcc-cu12"},
    {"cuda/std/cstdint", "nvidia-cuda-cccl", "nvidia-cuda-cccl-cu12"},
};

/* Only the headers beside the library are sure to be of its version. The last three are PyPI's for CUDA 12. */
static const char *const places[] = {
    "../../include",
    "../../targets/x86_64-linux/include",
    "../../targets/sbsa-linux/include",
    "../../../include",
    "../../../cuda_runtime/include",
    "../../../cuda_nvcc/include",
    "../../../cuda_cccl/include",
};

static bool add_if_present(SbToolkitHeaders *includes, const char *folder, const char *landmark)
{
    g_autofree char *header = g_build_filename(folder, landmark, NULL);
    if (!g_file_test(header, G_FILE_TEST_EXISTS))
        return false;
    g_ptr_array_add(includes->landmarks, g_steal_pointer(&header));
    if (!g_ptr_array_find_with_equal_func(includes->folders, folder, g_str_equal, NULL))
        g_ptr_array_add(includes->folders, g_strdup(folder));
    return true;
}

static bool add_set(SbToolkitHeaders *includes, const char *library, const char *landmark)
{
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *folder = g_canonicalize_filename(places[i], library);
        g_autofree char *cccl = g_build_filename(folder, "cccl", NULL);
        if (add_if_present(includes, folder, landmark) || add_if_present(includes, cccl, landmark))
            return true;
    }
    return false;
}

SbToolkitHeaders sb_toolkit_headers_find(const char *library, int major, int minor)
{
    SbToolkitHeaders includes = {.folders = g_ptr_array_new_with_free_func(g_free),
                                 .landmarks = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GString) packages = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
        if (!add_set(&includes, library, sets[i].landmark))
            g_string_append_printf(packages, " '%s==%d.%d.*'",
                                   major == 12 ? sets[i].package_for_cuda12 : sets[i].package, major, minor);
    if (packages->len && strstr(library, "/nvidia/cu"))
        includes.advice = g_strdup_printf("some of CUDA's headers are missing; run `pip install%s`", packages->str);
    else if (packages->len)
        includes.advice = g_strdup("some of CUDA's headers are missing; install the whole CUDA Toolkit, or run "
                                   "`conda install -c conda-forge cuda-cudart-dev cuda-crt cuda-cccl`");
    return includes;
}

void sb_toolkit_headers_clear(SbToolkitHeaders *includes)
{
    g_ptr_array_unref(includes->folders);
    g_ptr_array_unref(includes->landmarks);
    g_free(includes->advice);
}
