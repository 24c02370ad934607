#include "gpu/backend/launches.h"

#include <inttypes.h>

static void **point_at_parameters(SbPool *pool, const SbLaunch *launch, const SbKernel *kernel,
                                  const SbBuffers *buffers)
{
    size_t size;
    const void *packed = g_bytes_get_data(launch->params, &size);
    char *block = sb_pool_own(pool, g_memdup2(packed, size), g_free);
    for (const SbPointer *pointer = launch->pointers; pointer < launch->pointers + launch->pointer_count; pointer++) {
        SbAddress address = sb_buffers_address(buffers, pointer->buffer) + pointer->byte_offset;
        memcpy(block + pointer->param_offset, &address, sizeof address);
    }
    void **parameters = SB_NEW(pool, void *, kernel->param_count);
    for (size_t i = 0; i < kernel->param_count; i++)
        parameters[i] = block + kernel->params[i].offset;
    return parameters;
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

bool sb_launch_function(SbGpu *gpu, const SbCell *cell, const SbLaunch *launch, CUmodule module, CUfunction *function,
                        GError **error)
{
    if (SB_GPU(gpu, error, cuModuleGetFunction, function, module, cell->code->kernels[launch->kernel].entry) &&
        allow_shared(gpu, *function, launch->shared, error))
        return true;
    g_prefix_error(error, "%s:%d: %s: ", launch->at.file, launch->at.line, launch->name);
    return false;
}

SbBoundLaunch *sb_launches_bind(SbPool *pool, SbGpu *gpu, const SbCell *cell, CUmodule module, const SbBuffers *buffers,
                                GError **error)
{
    SbBoundLaunch *bound = SB_NEW(pool, SbBoundLaunch, cell->launch_count);
    for (size_t i = 0; i < cell->launch_count; i++) {
        const SbLaunch *launch = &cell->launches[i];
        const SbKernel *kernel = &cell->code->kernels[launch->kernel];
        bound[i] = (SbBoundLaunch){launch, NULL, point_at_parameters(pool, launch, kernel, buffers)};
        if (!sb_launch_function(gpu, cell, launch, module, &bound[i].function, error))
            return NULL;
    }
    return bound;
}

CUresult sb_launch_enqueue(SbGpu *gpu, const SbBoundLaunch *bound)
{
    const SbLaunch *launch = bound->launch;
    SbDim grid = launch->grid, block = launch->block;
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
