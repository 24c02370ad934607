/* Every way to launch a kernel. */
#include "../launch_config.h"
#include "../registry.h"

static int launch(const cudaLaunchConfig_t *config, const void *kernel, void **arguments)
{
    if (!config)
        return cudaErrorInvalidValue;
    CUfunction function;
    SB_RETURN_IF_FAILED(sb_runtime_find_function(kernel, &function));
    CUlaunchConfig converted = sb_runtime_launch_config(config);
    return sb_runtime_launch_status(cuLaunchKernelEx(&converted, function, arguments, NULL), config->gridDim,
                                    config->blockDim);
}

static int launch_shaped(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared,
                         cudaStream_t stream, bool is_cooperative)
{
    cudaLaunchAttribute cooperative = {.id = cudaLaunchAttributeCooperative, .val.cooperative = 1};
    return launch(&(cudaLaunchConfig_t){grid, block, shared, stream, &cooperative, is_cooperative}, kernel, arguments);
}

SB_RUNTIME(cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *kernel, void **arguments),
           launch(config, kernel, arguments))
SB_RUNTIME(cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared,
                            cudaStream_t stream),
           launch_shaped(kernel, grid, block, arguments, shared, stream, false))
SB_RUNTIME(cudaLaunchCooperativeKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared,
                                       cudaStream_t stream),
           launch_shaped(kernel, grid, block, arguments, shared, stream, true))
SB_RUNTIME_SYMBOL("__cudaLaunchKernel" SB_STREAM_SUFFIX,
                  launch_from_stub(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared,
                                   cudaStream_t stream),
                  launch_shaped(kernel, grid, block, arguments, shared, stream, false))
