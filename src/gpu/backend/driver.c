#include "gpu/backend/driver.h"

#include <dlfcn.h>
#include <glob.h>

static const struct {
    const char *symbol;
    size_t offset;
    bool is_optional;
} functions[] = {
#define ROW(name) {G_STRINGIFY(name), offsetof(SbDriver, name), false},
#define OPTIONAL_ROW(name) {G_STRINGIFY(name), offsetof(SbDriver, name), true},
    SB_DRIVER_FUNCTIONS(ROW) SB_OPTIONAL_DRIVER_FUNCTIONS(OPTIONAL_ROW)
    /* CUDA 13's header names a version of this one that older drivers lack. */
    {"cuEventElapsedTime", offsetof(SbDriver, elapsed_time), false},
};

/* A device node means that this machine, container or cluster job was given a GPU, whatever the driver then says. */
static bool has_device_node(void)
{
    glob_t nodes;
    bool found = glob("/dev/nvidia[0-9]*", GLOB_NOSORT, NULL, &nodes) == 0;
    globfree(&nodes);
    return found;
}

bool sb_driver_load(SbDriver *driver, bool *absent, GError **error)
{
    *absent = false;
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library) {
        *absent = !has_device_node();
        return *absent ? sb_fail(error, SB_NOWHERE, "no NVIDIA driver is installed")
                       : sb_fail(error, SB_NOWHERE, "there is a GPU, but its driver does not load: %s", dlerror());
    }
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        void *function = dlsym(library, functions[i].symbol);
        if (!function && !functions[i].is_optional)
            return sb_fail(error, SB_NOWHERE, "the NVIDIA driver is too old: it lacks %s", functions[i].symbol);
        memcpy((char *)driver + functions[i].offset, &function, sizeof function);
    }
    CUresult result = SB_CALL(driver, cuInit, 0);
    if (result == CUDA_SUCCESS)
        return true;
    bool hidden = result == CUDA_ERROR_NO_DEVICE && g_getenv("CUDA_VISIBLE_DEVICES");
    *absent = hidden || ((result == CUDA_ERROR_NO_DEVICE || result == CUDA_ERROR_STUB_LIBRARY) && !has_device_node());
    if (hidden)
        return sb_fail(error, SB_NOWHERE, "CUDA_VISIBLE_DEVICES names no GPU");
    return sb_fail(error, SB_NOWHERE, "the NVIDIA driver does not start: %s", sb_driver_message(driver, result));
}

const char *sb_driver_message(const SbDriver *driver, CUresult result)
{
    const char *message = NULL;
    return driver->cuGetErrorString(result, &message) == CUDA_SUCCESS && message ? message : "unknown error";
}

bool sb_driver_check(const SbDriver *driver, CUresult result, const char *call, GError **error)
{
    return result == CUDA_SUCCESS ||
           sb_fail(error, SB_NOWHERE, "%s failed: %s (%d)", call, sb_driver_message(driver, result), result);
}
