/* Kernels, host functions, and waits for and writes of values, as a stream's work. */
#include "program/standin/driver/capture.h"

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction handle, void **arguments, void **extra)
{
    REQUIRE(config);
    ENTER_STREAM(stream, config->hStream);
    SbCuFunction *function;
    TRY(sb_cu_function_find(handle, stream->object.context, &function));
    REQUIRE_ELSE(function->module->object.context == stream->object.context, CUDA_ERROR_INVALID_HANDLE);
    SbCuWork work = {.type = CU_GRAPH_NODE_TYPE_KERNEL};
    TRY(sb_cu_launch_configure(&work.launch, config));
    TRY(sb_cu_launch_bind(&work.launch, function, arguments, extra));
    CUresult status = CUDA_SUCCESS;
    if (sb_cu_is_capturing(stream))
        status = sb_cu_launch_check(&work.launch, (SbCuPlace){.stream = stream->id, .stack = sb_standin_stack()});
    if (!status)
        status = sb_cu_submit(stream, &work);
    free(work.launch.params);
    return status;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared, CUstream stream, void **arguments,
                        void **extra)
{
    CUlaunchConfig config = {grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream, NULL, 0};
    return cuLaunchKernelEx(&config, function, arguments, extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                                   CUstream stream, void **arguments)
{
    CUlaunchAttribute cooperative = {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    CUlaunchConfig config = {grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream, &cooperative, 1};
    return cuLaunchKernelEx(&config, function, arguments, NULL);
}

CUresult cuLaunchHostFunc(CUstream handle, CUhostFn function, void *data)
{
    ENTER_STREAM(stream, handle);
    REQUIRE(function);
    return sb_cu_submit(stream,
                        &(SbCuWork){.type = CU_GRAPH_NODE_TYPE_HOST, .host = {.function = function, .data = data}});
}

CUresult cuStreamAddCallback(CUstream handle, CUstreamCallback callback, void *data, unsigned flags)
{
    ENTER_STREAM(stream, handle);
    REQUIRE(callback && flags == 0);
    TRY(sb_cu_capture_forbid(stream));
    return sb_cu_submit(stream, &(SbCuWork){.type = CU_GRAPH_NODE_TYPE_HOST, .host = {NULL, callback, handle, data}});
}

CUresult cuStreamBatchMemOp_v2(CUstream handle, unsigned count, CUstreamBatchMemOpParams *operations, unsigned flags)
{
    ENTER_STREAM(stream, handle);
    SbCuWork work = {.type = CU_GRAPH_NODE_TYPE_BATCH_MEM_OP,
                     .batch = {stream->object.context->object.handle, count, operations, flags}};
    TRY(sb_cu_batch_check(&work.batch));
    return sb_cu_submit(stream, &work);
}

/* A wait and a write have the same layout. */
static CUresult submit_one(CUstream stream, CUstreamBatchMemOpType type, CUdeviceptr address, uint64_t value,
                           unsigned flags)
{
    CUstreamBatchMemOpParams operation = {
        .waitValue = {.operation = type, .address = address, .value64 = value, .flags = flags}};
    return cuStreamBatchMemOp_v2(stream, 1, &operation, 0);
}

CUresult cuStreamWaitValue32_v2(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags)
{
    return submit_one(stream, CU_STREAM_MEM_OP_WAIT_VALUE_32, address, value, flags);
}

CUresult cuStreamWaitValue64_v2(CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags)
{
    return submit_one(stream, CU_STREAM_MEM_OP_WAIT_VALUE_64, address, value, flags);
}

CUresult cuStreamWriteValue32_v2(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags)
{
    return submit_one(stream, CU_STREAM_MEM_OP_WRITE_VALUE_32, address, value, flags);
}

CUresult cuStreamWriteValue64_v2(CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags)
{
    return submit_one(stream, CU_STREAM_MEM_OP_WRITE_VALUE_64, address, value, flags);
}
