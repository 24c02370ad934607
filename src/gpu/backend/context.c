#include "gpu/backend/context.h"

enum { LOG_SIZE = 4096 };

static CUresult load_module(SbGpu *gpu, const void *image, int registers, CUmodule *module, char *log)
{
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_MAX_REGISTERS};
    uintptr_t values[] = {(uintptr_t)log, LOG_SIZE, (uintptr_t)registers};
    *log = '\0';
    return SB_CALL(&gpu->driver, cuModuleLoadDataEx, module, image, registers ? 3 : 2, options, (void **)values);
}

/* A compiler stamps its PTX with its own version, whatever the code uses, and Triton brings a recent one. The driver
 * checks each instruction against the version that is claimed, so claiming its own is safe. NULL if `log` names none.
 */
static char *with_drivers_version(const char *ptx, const char *log)
{
    g_autoptr(GRegex) current = g_regex_new("current version is '(\\d+\\.\\d+)'", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) stamp = g_regex_new("^[ \\t]*\\.version\\s+\\K[\\d.]+", G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(current, log, 0, &match) || !g_regex_match(stamp, ptx, 0, NULL))
        return NULL;
    g_autofree char *version = g_match_info_fetch(match, 1);
    return g_regex_replace_literal(stamp, ptx, -1, 0, version, 0, NULL);
}

bool sb_gpu_load_module(SbGpu *gpu, const void *image, int registers, CUmodule *module, GError **error)
{
    char log[LOG_SIZE];
    CUresult result = load_module(gpu, image, registers, module, log);
    g_autofree char *older = result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION ? with_drivers_version(image, log) : NULL;
    if (older)
        result = load_module(gpu, older, registers, module, log);
    if (result == CUDA_SUCCESS)
        return true;
    const char *advice = older || result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION
                             ? "\nThe compiler is newer than the driver: update the driver, or use an older toolkit."
                             : "";
    return sb_fail(error, SB_NOWHERE, "the driver refused the code: %s%s%s%s", sb_driver_message(&gpu->driver, result),
                   *log ? "\n" : "", log, advice);
}

bool sb_gpu_load_code(SbGpu *gpu, const SbCode *code, CUmodule *module, GError **error)
{
    return code->machine_code
               ? sb_gpu_load_module(gpu, g_bytes_get_data(code->machine_code, NULL), 0, module, error)
               : sb_gpu_load_module(gpu, g_bytes_get_data(code->image, NULL), (int)code->most_registers, module, error);
}

static bool read_device(SbGpu *gpu, GError **error)
{
    char name[256];
    int major, minor, shared, version;
    size_t free_memory, total_memory;
    SbDevice *device = &gpu->device;
    if (!SB_GPU(gpu, error, cuDeviceGetName, name, sizeof name, gpu->handle) ||
        !SB_GPU(gpu, error, cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, gpu->handle) ||
        !SB_GPU(gpu, error, cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, gpu->handle) ||
        !SB_GPU(gpu, error, cuDeviceGetAttribute, &device->sm_count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
                gpu->handle) ||
        !SB_GPU(gpu, error, cuDeviceGetAttribute, &shared, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
                gpu->handle) ||
        !SB_GPU(gpu, error, cuDriverGetVersion, &version) ||
        !SB_GPU(gpu, error, cuMemGetInfo, &free_memory, &total_memory))
        return false;
    gpu->cuda_version = version;
    device->name = sb_pool_strdup(gpu->pool, name);
    device->arch = 10 * major + minor;
    device->memory = free_memory;
    device->shared_limit = (uint32_t)shared;

    /* The driver API tells only which CUDA it implements; the release is what changes between two nights. */
    g_autofree char *release = NULL;
    g_file_get_contents("/sys/module/nvidia/version", &release, NULL, NULL);
    device->driver = sb_pool_printf(gpu->pool, "%s%sCUDA %d.%d", release ? g_strchomp(release) : "",
                                    release ? ", " : "", version / 1000, version % 1000 / 10);
    return device->arch >= 75 ||
           sb_fail(error, SB_NOWHERE, "%s is sm_%d, and samebits needs sm_75 or newer", name, device->arch);
}

static bool load_own_code(SbGpu *gpu, GError **error)
{
    if (!sb_gpu_load_module(gpu, sb_device_ptx, 0, &gpu->own_code, error) ||
        !SB_GPU(gpu, error, cuModuleGetFunction, &gpu->hash, gpu->own_code, "sb_hash_chunks") ||
        !SB_GPU(gpu, error, cuModuleGetFunction, &gpu->stress, gpu->own_code, "sb_stress") ||
        !SB_GPU(gpu, error, cuModuleGetFunction, &gpu->poison_shared, gpu->own_code, "sb_poison_shared") ||
        !SB_GPU(gpu, error, cuModuleGetFunction, &gpu->fill, gpu->own_code, "sb_fill") ||
        !SB_GPU(gpu, error, cuModuleGetFunction, &gpu->cut, gpu->own_code, "sb_cut") ||
        !SB_GPU(gpu, error, cuModuleGetFunction, &gpu->reset, gpu->own_code, "sb_reset"))
        return false;
    for (SbType type = 0; type < SB_TYPE_COUNT; type++) {
        g_autofree char *name = g_strconcat("sb_compare_", sb_type_info(type)->name, NULL);
        if (!SB_GPU(gpu, error, cuModuleGetFunction, &gpu->compare[type], gpu->own_code, name))
            return false;
    }
    return true;
}

int sb_gpu_count(void)
{
    SbDriver driver = {0};
    bool absent;
    int count = 0;
    return sb_driver_load(&driver, &absent, NULL) && SB_CUDA(&driver, NULL, cuDeviceGetCount, &count) ? count : 0;
}

SbGpu *sb_gpu_open(int ordinal, bool *absent, GError **error)
{
    g_autoptr(SbGpu) gpu = g_new0(SbGpu, 1);
    gpu->pool = sb_pool_new();
    int count;
    if (!sb_driver_load(&gpu->driver, absent, error) || !SB_GPU(gpu, error, cuDeviceGetCount, &count))
        return NULL;
    if (ordinal >= count) {
        sb_error_set(error, SB_NOWHERE, "there is no GPU %d: this machine has %d, counted from 0", ordinal, count);
        return NULL;
    }
    bool opened = SB_GPU(gpu, error, cuDeviceGet, &gpu->handle, ordinal) &&
                  SB_GPU(gpu, error, cuDevicePrimaryCtxRetain, &gpu->context, gpu->handle) &&
                  SB_GPU(gpu, error, cuCtxSetCurrent, gpu->context) && read_device(gpu, error) &&
                  SB_GPU(gpu, error, cuStreamCreate, &gpu->stream, CU_STREAM_NON_BLOCKING) && load_own_code(gpu, error);
    return opened ? g_steal_pointer(&gpu) : NULL;
}

void sb_gpu_close(SbGpu *gpu)
{
    SB_GPU_RELEASE(gpu, cuModuleUnload, gpu->own_code);
    SB_GPU_RELEASE(gpu, cuStreamDestroy, gpu->stream);
    if (gpu->context && !gpu->lost)
        gpu->lost = !SB_GPU(gpu, NULL, cuDevicePrimaryCtxRelease, gpu->handle);
    sb_pool_free(gpu->pool);
    g_free(gpu);
}

const SbDevice *sb_gpu_device(const SbGpu *gpu)
{
    return &gpu->device;
}

bool sb_gpu_lost(const SbGpu *gpu)
{
    return gpu->lost;
}

bool sb_gpu_launch(SbGpu *gpu, CUfunction kernel, uint64_t grid_x, uint32_t grid_y, uint32_t threads,
                   const void *arguments, GError **error)
{
    void *parameters[] = {(void *)arguments};
    return SB_GPU(gpu, error, cuLaunchKernel, kernel, grid_x, grid_y, 1, threads, 1, 1, 0, gpu->stream, parameters,
                  NULL);
}

CUresult sb_gpu_wait(SbGpu *gpu, double seconds)
{
    /* Spinning keeps short batches fast; sleeping leaves the core to others during long ones. */
    enum { SPIN_MICROSECONDS = 5000, NAP_MICROSECONDS = 200 };
    int64_t start = g_get_monotonic_time();
    CUresult result;
    while ((result = SB_CALL(&gpu->driver, cuStreamQuery, gpu->stream)) == CUDA_ERROR_NOT_READY) {
        int64_t waited = g_get_monotonic_time() - start;
        if ((double)waited > seconds * G_USEC_PER_SEC) {
            gpu->lost = true;
            return CUDA_ERROR_TIMEOUT;
        }
        if (waited > SPIN_MICROSECONDS)
            g_usleep(NAP_MICROSECONDS);
    }
    /* Only a synchronisation makes the driver print what the kernels printed, and the text of a failed assert. */
    CUresult settled = SB_CALL(&gpu->driver, cuStreamSynchronize, gpu->stream);
    result = result == CUDA_SUCCESS ? settled : result;
    gpu->lost |= result != CUDA_SUCCESS;
    return result;
}

void *sb_gpu_pinned(SbGpu *gpu, size_t size, GError **error)
{
    void *memory;
    if (!SB_GPU(gpu, error, cuMemHostAlloc, &memory, MAX(size, 1), CU_MEMHOSTALLOC_DEVICEMAP))
        return NULL;
    return memset(memory, 0, size);
}
