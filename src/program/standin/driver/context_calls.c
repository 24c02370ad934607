/* A context's settings, its peers, and waiting for it. */
#include "program/standin/driver/capture.h"
#include "program/standin/driver/device.h"

/* A context that a kernel has broken can still be asked what it is. */
static CUresult find_for_query(CUcontext handle, const void *answer, SbCuContext **context)
{
    *context = NULL;
    REQUIRE(answer);
    CUresult status = sb_cu_context_find(handle, context);
    return *context && (*context)->is_active ? CUDA_SUCCESS : status;
}

#define ENTER_QUERY(handle, answer) \
    ENTER();                        \
    SbCuContext *context;           \
    TRY(find_for_query(handle, answer, &context))

CUresult cuCtxGetDevice_v2(CUdevice *device, CUcontext handle)
{
    ENTER_QUERY(handle, device);
    *device = context->device;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetFlags(unsigned *flags)
{
    ENTER_QUERY(NULL, flags);
    *flags = context->flags;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetId(CUcontext handle, unsigned long long *id)
{
    ENTER_QUERY(handle, id);
    *id = context->id;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetApiVersion(CUcontext handle, unsigned *version)
{
    ENTER_QUERY(handle, version);
    *version = 3020;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize_v2(CUcontext handle)
{
    ENTER();
    SbCuContext *context;
    TRY(sb_cu_context_find(handle, &context));
    TRY(sb_cu_capture_forbid_in(context));
    return sb_cu_wait(SB_WAIT_DEVICE, context->device, false);
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value)
{
    ENTER_CONTEXT(context);
    REQUIRE(limit < CU_LIMIT_MAX);
    if (limit == CU_LIMIT_MALLOC_HEAP_SIZE)
        TRY(sb_standin_ask(&(SbExchange){.request = {SB_ASK_SET_HEAP_SIZE, .memory.size = value}}));
    context->limits[limit] = value;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetLimit(size_t *value, CUlimit limit)
{
    ENTER_CONTEXT(context);
    REQUIRE(value && limit < CU_LIMIT_MAX);
    *value = context->limits[limit];
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCacheConfig(CUfunc_cache config)
{
    ENTER_CONTEXT(context);
    REQUIRE(config <= CU_FUNC_CACHE_PREFER_EQUAL);
    context->cache_config = config;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCacheConfig(CUfunc_cache *config)
{
    ENTER_QUERY(NULL, config);
    *config = context->cache_config;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetSharedMemConfig(CUsharedconfig config)
{
    ENTER_CONTEXT(context);
    REQUIRE(config <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE);
    return CUDA_SUCCESS;
}

CUresult cuCtxGetSharedMemConfig(CUsharedconfig *config)
{
    ENTER_QUERY(NULL, config);
    *config = CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetStreamPriorityRange(int *least, int *greatest)
{
    ENTER_CONTEXT(context);
    if (least)
        *least = 0;
    if (greatest)
        *greatest = SB_CU_GREATEST_PRIORITY;
    return CUDA_SUCCESS;
}

static CUresult accept_hint(void)
{
    ENTER_CONTEXT(context);
    return CUDA_SUCCESS;
}

CUresult cuCtxResetPersistingL2Cache(void)
{
    return accept_hint();
}

CUresult cuProfilerStart(void)
{
    return accept_hint();
}

CUresult cuProfilerStop(void)
{
    return accept_hint();
}

#if CUDA_VERSION >= 12090
/* The simulated driver keeps no error log, so no callback is ever due. PyTorch registers one around its calls. */
CUresult cuLogsRegisterCallback(CUlogsCallback callback, void *data, CUlogsCallbackHandle *handle)
{
    (void)data;
    REQUIRE(callback);
    if (handle)
        *handle = (CUlogsCallbackHandle)callback;
    return CUDA_SUCCESS;
}

CUresult cuLogsUnregisterCallback(CUlogsCallbackHandle handle)
{
    REQUIRE(handle);
    return CUDA_SUCCESS;
}
#endif

CUresult cuCtxEnablePeerAccess(CUcontext handle, unsigned flags)
{
    ENTER_CONTEXT(context);
    FIND(SbCuContext, peer, sb_cu_context_kind, handle);
    REQUIRE(flags == 0);
    REQUIRE_ELSE(peer->device != context->device, CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
    REQUIRE_ELSE(sb_cu_vector_index(&context->peers, handle) == context->peers.count,
                 CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
    sb_cu_vector_add(&context->peers, handle);
    return CUDA_SUCCESS;
}

CUresult cuCtxDisablePeerAccess(CUcontext handle)
{
    ENTER_CONTEXT(context);
    FIND(SbCuContext, peer, sb_cu_context_kind, handle);
    REQUIRE_ELSE(sb_cu_vector_index(&context->peers, handle) < context->peers.count,
                 CUDA_ERROR_PEER_ACCESS_NOT_ENABLED);
    sb_cu_vector_remove(&context->peers, handle);
    return CUDA_SUCCESS;
}
