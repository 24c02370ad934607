#include "gpu/backend/launches.h"

#include <inttypes.h>

#include "gpu/backend/tensor_maps.h"

enum { MOST_PORTABLE_CLUSTER = 8 };

static bool fill_descriptors(SbGpu *gpu, SbBuffers *buffers, const SbBoundLaunch *bound, char *block, GError **error)
{
    const SbLaunch *launch = bound->launch;
    for (const SbMapArgument *map = launch->maps; map < launch->maps + launch->map_count; map++)
        if (!sb_gpu_bind_map(gpu, buffers, map, block + map->base.param_offset, error))
            return false;
    for (const SbStoredMap *map = launch->stored_maps; map < launch->stored_maps + launch->stored_map_count; map++) {
        char encoded[SB_TENSOR_MAP_SIZE];
        if (!sb_gpu_bind_map(gpu, buffers, &map->argument, encoded, error) ||
            !sb_buffers_overlay(buffers, map->home, encoded, sizeof encoded, error))
            return false;
    }
    for (size_t i = 0; i < launch->texture_count; i++) {
        uint64_t handle;
        if (!sb_textures_bind(bound->textures, &launch->textures[i], &handle, error))
            return false;
        memcpy(block + launch->textures[i].base.param_offset, &handle, sizeof handle);
    }
    return true;
}

/* The driver is given each parameter by itself, because it pads a strictly aligned one in a way of its own. */
static bool bind_parameters(SbPool *pool, SbGpu *gpu, SbBuffers *buffers, SbBoundLaunch *bound, GError **error)
{
    const SbLaunch *launch = bound->launch;
    size_t size;
    const void *packed = g_bytes_get_data(launch->params, &size);
    char *block = sb_pool_own(pool, g_memdup2(packed, size), g_free);
    for (const SbPointer *pointer = launch->pointers; pointer < launch->pointers + launch->pointer_count; pointer++) {
        SbAddress address = sb_buffers_resolve(buffers, *pointer);
        memcpy(block + pointer->param_offset, &address, sizeof address);
    }
    bound->parameters = SB_NEW(pool, void *, bound->kernel->param_count);
    for (size_t i = 0; i < bound->kernel->param_count; i++)
        bound->parameters[i] = block + bound->kernel->params[i].offset;
    return fill_descriptors(gpu, buffers, bound, block, error);
}

/* More than 48 KiB must be asked for, and launches of one kernel may differ in how much they need. */
static bool allow_shared(SbGpu *gpu, CUfunction function, uint32_t size, GError **error)
{
    int allowed;
    return SB_GPU(gpu, error, cuFuncGetAttribute, &allowed, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                  function) &&
           ((int)size <= allowed || SB_GPU(gpu, error, cuFuncSetAttribute, function,
                                           CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)size));
}

/* The driver knows a kernel's own cluster. One of a single block is what every launch has, on older GPUs too. */
static bool chooses_cluster(const SbLaunch *launch, const SbKernel *kernel)
{
    return !kernel->clusters.required.x && (sb_dim_volume(launch->cluster) > 1 || kernel->clusters.is_explicit);
}

static bool allow_attributes(SbGpu *gpu, const SbLaunch *launch, const SbKernel *kernel, CUfunction function,
                             GError **error)
{
    return (!chooses_cluster(launch, kernel) || SB_DRIVER_HAS(&gpu->driver, cuLaunchKernelEx, "clusters", error)) &&
           (!launch->dependent || SB_DRIVER_HAS(&gpu->driver, cuLaunchKernelEx, "a dependent launch", error)) &&
           (sb_dim_volume(launch->cluster) <= MOST_PORTABLE_CLUSTER ||
            SB_GPU(gpu, error, cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1));
}

static bool fail_at_launch(const SbLaunch *launch, GError **error)
{
    g_prefix_error(error, "%s:%d: %s: ", launch->at.file, launch->at.line, launch->name);
    return false;
}

bool sb_launch_function(SbGpu *gpu, const SbCell *cell, const SbLaunch *launch, CUmodule module, CUfunction *function,
                        GError **error)
{
    const SbKernel *kernel = &cell->code->kernels[launch->kernel];
    return (SB_GPU(gpu, error, cuModuleGetFunction, function, module, kernel->entry) &&
            allow_shared(gpu, *function, launch->shared, error) &&
            allow_attributes(gpu, launch, kernel, *function, error)) ||
           fail_at_launch(launch, error);
}

static SbTextures *start_chain(SbPool *pool, SbGpu *gpu, const SbCell *cell, size_t first, const SbBuffers *buffers,
                               GError **error)
{
    size_t end = first + 1;
    while (end < cell->launch_count && cell->launches[end].dependent)
        end++;
    SbTextures *textures = sb_textures_new(gpu, buffers, cell, &cell->launches[first], end - first, error);
    return textures ? sb_pool_own(pool, textures, (GDestroyNotify)sb_textures_free) : NULL;
}

SbBoundLaunch *sb_launches_bind(SbPool *pool, SbGpu *gpu, const SbCell *cell, CUmodule module, SbBuffers *buffers,
                                GError **error)
{
    SbBoundLaunch *bound = SB_NEW(pool, SbBoundLaunch, cell->launch_count);
    for (size_t i = 0; i < cell->launch_count; i++) {
        const SbLaunch *launch = &cell->launches[i];
        bound[i] = (SbBoundLaunch){
            .launch = launch,
            .kernel = &cell->code->kernels[launch->kernel],
            .textures =
                i > 0 && launch->dependent ? bound[i - 1].textures : start_chain(pool, gpu, cell, i, buffers, error),
        };
        if (!bound[i].textures || !sb_launch_function(gpu, cell, launch, module, &bound[i].function, error))
            return NULL;
        if (!bind_parameters(pool, gpu, buffers, &bound[i], error)) {
            fail_at_launch(launch, error);
            return NULL;
        }
    }
    return bound;
}

static CUresult enqueue_with_attributes(SbGpu *gpu, const SbBoundLaunch *bound, SbDim grid, bool overlaps)
{
    const SbLaunch *launch = bound->launch;
    SbDim block = launch->block, cluster = launch->cluster;
    CUlaunchAttribute attributes[3];
    CUlaunchConfig config = {grid.x,  grid.y,         grid.z,      block.x,    block.y,
                             block.z, launch->shared, gpu->stream, attributes, 0};
    if (chooses_cluster(launch, bound->kernel))
        attributes[config.numAttrs++] = (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                                            .value.clusterDim = {cluster.x, cluster.y, cluster.z}};
    if (overlaps)
        attributes[config.numAttrs++] = (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                                            .value.programmaticStreamSerializationAllowed = 1};
    if (launch->cooperative)
        attributes[config.numAttrs++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    return SB_CALL(&gpu->driver, cuLaunchKernelEx, &config, bound->function, bound->parameters, NULL);
}

CUresult sb_launch_enqueue(SbGpu *gpu, const SbBoundLaunch *bound, bool overlaps)
{
    const SbLaunch *launch = bound->launch;
    SbDim grid = launch->grid, block = launch->block, cluster = launch->cluster;
    if (bound->kernel->clusters.grid_counts_clusters && cluster.x)
        grid = (SbDim){grid.x / cluster.x, grid.y / cluster.y, grid.z / cluster.z};
    if (chooses_cluster(launch, bound->kernel) || overlaps)
        return enqueue_with_attributes(gpu, bound, grid, overlaps);
    if (launch->cooperative)
        return SB_CALL(&gpu->driver, cuLaunchCooperativeKernel, bound->function, grid.x, grid.y, grid.z, block.x,
                       block.y, block.z, launch->shared, gpu->stream, bound->parameters);
    return SB_CALL(&gpu->driver, cuLaunchKernel, bound->function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                   launch->shared, gpu->stream, bound->parameters, NULL);
}

/* The driver has one error for a trap and for other exceptions, such as a double free on the device or an access to a
 * block of the cluster that has exited. */
static bool is_unspecified(CUresult result)
{
    return result == CUDA_ERROR_LAUNCH_FAILED || result == CUDA_ERROR_ILLEGAL_INSTRUCTION;
}

static bool has_trap(const SbCode *code)
{
    return code->is_ptx &&
           g_regex_match_simple("\\b(trap|brkpt)\\s*;", g_bytes_get_data(code->image, NULL), G_REGEX_RAW, 0);
}

static SbCause cause_of(CUresult result, const SbCode *code)
{
    if (is_unspecified(result))
        return has_trap(code) ? SB_CAUSE_ASSERT : SB_CAUSE_ILLEGAL_ACCESS;
    switch (result) {
    case CUDA_ERROR_TIMEOUT:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
        return SB_CAUSE_TIMEOUT;
    case CUDA_ERROR_ASSERT:
        return SB_CAUSE_ASSERT;
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_INVALID_PC:
        return SB_CAUSE_ILLEGAL_ACCESS;
    default:
        return SB_CAUSE_LAUNCH;
    }
}

static const char *refusal_advice(SbGpu *gpu, const SbBoundLaunch *bound, CUresult result, SbPool *pool)
{
    const SbLaunch *launch = bound->launch;
    int limit;
    if (result == CUDA_ERROR_INVALID_CLUSTER_SIZE)
        return "The blocks of a cluster must fit on neighbouring multiprocessors at once: try a smaller `cluster`.";
    if (result == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE &&
        SB_GPU(gpu, NULL, cuOccupancyMaxActiveBlocksPerMultiprocessor, &limit, bound->function,
               (int)sb_dim_volume(launch->block), launch->shared))
        return sb_pool_printf(pool,
                              "At most %d * sm_count blocks fit on this GPU at once, and the grid has %" PRIu64 ".",
                              limit, sb_dim_volume(launch->grid));
    if (SB_GPU(gpu, NULL, cuFuncGetAttribute, &limit, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, bound->function) &&
        (uint64_t)limit < sb_dim_volume(launch->block))
        return sb_pool_printf(pool, "Its registers allow %d threads in a block: add `where: block <= %d`.", limit,
                              limit);
    return NULL;
}

void sb_launch_report(SbGpu *gpu, const SbJob *job, const SbCell *cell, const SbBoundLaunch *bound, CUresult result,
                      SbOutcome *outcome)
{
    SbPool *pool = outcome->pool;
    SbFinding finding = {.cause = cause_of(result, cell->code)};
    const char *words = sb_driver_message(&gpu->driver, result);
    const char *name = cell->launch_count == 1 ? cell->launches[0].name : "a kernel";
    SbSite site;
    if (finding.cause == SB_CAUSE_LAUNCH && bound) {
        site = (SbSite){.file = bound->launch->at.file, .line = bound->launch->at.line};
        finding.sites = &site;
        finding.site_count = 1;
        finding.message = sb_pool_printf(pool, "%s could not be launched: %s", bound->launch->name, words);
        finding.repair = refusal_advice(gpu, bound, result, pool);
    } else if (result == CUDA_ERROR_TIMEOUT) {
        finding.message = sb_pool_printf(pool, "%s did not finish within %g s", name, job->timeout);
        finding.repair = "Raise `timeout` if it is only slow. If it hangs, check that each lock, flag and loop bound "
                         "has an `init`: other buffers hold poison.";
    } else {
        finding.message = sb_pool_printf(pool, "%s was stopped: %s", name, words);
        if (is_unspecified(result)) {
            finding.why = cell->code->is_ptx && !has_trap(cell->code)
                              ? "The code has no trap. The driver says this of a bad free() on the device, an access "
                                "to a block of the cluster that has exited, and other exceptions."
                              : "The driver says this of a trap, but also of a bad free() on the device, an access to "
                                "a block of the cluster that has exited, and other exceptions.";
            finding.repair = "Run it with --sanitize, which names the exception and its line.";
        }
    }
    /* The driver may still hold the text of a failed assert; the end of the context makes it print. */
    if (result == CUDA_ERROR_ASSERT && !SB_GPU(gpu, NULL, cuDevicePrimaryCtxReset, gpu->handle))
        finding.why = "The driver may not have printed which assert it was.";
    gpu->lost = true;
    sb_findings_add(pool, &outcome->findings, &finding);
}
