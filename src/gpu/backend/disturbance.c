#include "gpu/backend/disturbance.h"

void sb_stress_clear(SbGpu *gpu, SbStress *stress)
{
    SB_GPU_RELEASE(gpu, cuStreamDestroy, stress->stream);
    sb_gpu_memory.release(gpu, stress->scratch);
}

/* Blocks per multiprocessor, for each launch. */
static bool find_residency(SbGpu *gpu, const SbCell *cell, CUmodule module, int *blocks, GError **error)
{
    for (size_t i = 0; i < cell->launch_count; i++) {
        const SbLaunch *launch = &cell->launches[i];
        CUfunction function;
        if (!sb_launch_function(gpu, cell, launch, module, &function, error) ||
            !SB_GPU(gpu, error, cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks[i], function,
                    (int)sb_dim_volume(launch->block), launch->shared))
            return false;
    }
    return true;
}

/* Kernels that wait for each other may need every block that fitted before; others need only one. */
static uint64_t blocks_needed(const SbGpu *gpu, const SbCell *cell, size_t launch, int fitted)
{
    uint64_t sm_count = gpu->device.sm_count;
    uint64_t to_hold_all = (sb_dim_volume(cell->launches[launch].grid) + sm_count - 1) / sm_count;
    return cell->needs_residency ? CLAMP(to_hold_all, 1, (uint64_t)MAX(fitted, 1)) : 1;
}

bool sb_disturbed_load(SbGpu *gpu, const SbCell *cell, CUmodule *module, GError **error)
{
    enum { REGISTER_FILE = 65536, QUARTERS = 4, WARP = 32, GRANULE = 8, MOST_REGISTERS = 255 };
    g_autofree int *before = g_new0(int, cell->launch_count), *after = g_new0(int, cell->launch_count);
    if (cell->needs_residency) {
        CUmodule original = NULL;
        bool found = sb_gpu_load_code(gpu, cell->original, &original, error) &&
                     find_residency(gpu, cell, original, before, error);
        SB_GPU_RELEASE(gpu, cuModuleUnload, original);
        if (!found)
            return false;
    }

    uint64_t registers = cell->original->most_registers ? cell->original->most_registers : MOST_REGISTERS;
    for (size_t i = 0; i < cell->launch_count; i++) {
        uint64_t warps =
            (sb_dim_volume(cell->launches[i].block) + WARP - 1) / WARP * blocks_needed(gpu, cell, i, before[i]);
        uint64_t threads = (warps + QUARTERS - 1) / QUARTERS * QUARTERS * WARP;
        registers = MIN(registers, REGISTER_FILE / threads / GRANULE * GRANULE);
    }
    /* A limit of ours would change how many registers setmaxnreg finds to hand on, or whether ptxas honours it. */
    if (cell->moves_registers)
        registers = cell->original->most_registers;
    if (!sb_gpu_load_module(gpu, g_bytes_get_data(cell->code->image, NULL), (int)registers, module, error) ||
        !find_residency(gpu, cell, *module, after, error))
        return false;
    for (size_t i = 0; i < cell->launch_count; i++)
        if ((uint64_t)after[i] < blocks_needed(gpu, cell, i, before[i]))
            return sb_fail(error, SB_NOWHERE, "fewer blocks of %s would fit on the GPU than it may need",
                           cell->launches[i].name);
    return true;
}

static bool start_stress(SbGpu *gpu, SbStress *stress, const SbDisturbance *disturbance, GError **error)
{
    enum { THREADS = 128, CYCLES_PER_SECOND = 1500000000 };
    if (!stress->stream && (!SB_GPU(gpu, error, cuStreamCreate, &stress->stream, CU_STREAM_NON_BLOCKING) ||
                            !sb_gpu_memory.allocate(gpu, SB_STRESS_SIZE, &stress->scratch, error)))
        return false;
    SbStressArguments arguments = {stress->scratch, (uint64_t)(disturbance->stress_seconds * CYCLES_PER_SECOND),
                                   disturbance->seed >> 8, 2u << disturbance->seed % 6};
    void *parameters[] = {&arguments};
    /* Half of the multiprocessors stay free for kernels that cannot share one. */
    return SB_GPU(gpu, error, cuStreamSynchronize, gpu->stream) &&
           SB_GPU(gpu, error, cuLaunchKernel, gpu->stress, MAX(gpu->device.sm_count / 2, 1), 1, 1, THREADS, 1, 1, 0,
                  stress->stream, parameters, NULL);
}

static bool poison_shared(SbGpu *gpu, uint32_t word, GError **error)
{
    enum { THREADS = 1024 };
    SbPoisonSharedArguments arguments = {word, gpu->device.shared_limit};
    void *parameters[] = {&arguments};
    /* A block that takes all the shared memory has a multiprocessor to itself. */
    return SB_GPU(gpu, error, cuFuncSetAttribute, gpu->poison_shared, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                  (int)arguments.size) &&
           SB_GPU(gpu, error, cuLaunchKernel, gpu->poison_shared, 2 * gpu->device.sm_count, 1, 1, THREADS, 1, 1,
                  arguments.size, gpu->stream, parameters, NULL);
}

static bool set_control(SbGpu *gpu, CUmodule module, const SbDisturbance *disturbance, GError **error)
{
    CUdeviceptr address;
    CUresult result = SB_CALL(&gpu->driver, cuModuleGetGlobal, &address, NULL, module, disturbance->symbol);
    /* The driver drops it from a module with nothing to disturb. */
    return result == CUDA_ERROR_NOT_FOUND || (sb_driver_check(&gpu->driver, result, "cuModuleGetGlobal", error) &&
                                              SB_GPU(gpu, error, cuMemcpyHtoDAsync, address, disturbance->control,
                                                     disturbance->control_size, gpu->stream));
}

bool sb_disturbance_enqueue(SbGpu *gpu, SbStress *stress, CUmodule module, const SbDisturbance *disturbance,
                            GError **error)
{
    return (disturbance->symbol ? set_control(gpu, module, disturbance, error)
                                : poison_shared(gpu, disturbance->shared_poison, error)) &&
           (disturbance->stress_seconds == 0 || start_stress(gpu, stress, disturbance, error));
}

bool sb_disturbance_finish(SbGpu *gpu, const SbStress *stress, GError **error)
{
    return !stress->stream || SB_GPU(gpu, error, cuStreamSynchronize, stress->stream);
}
