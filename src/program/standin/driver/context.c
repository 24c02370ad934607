#include "program/standin/driver/context.h"

#include "program/standin/driver/callbacks.h"

enum { MOST_NESTED = 64 };

static SbCuVector contexts;
static _Thread_local CUcontext current[MOST_NESTED];
static _Thread_local unsigned current_count;

static void clear_context(void *context)
{
    sb_cu_vector_remove(&contexts, context);
}

const SbCuKind sb_cu_context_kind = {sizeof(SbCuContext), CUDA_ERROR_INVALID_CONTEXT, clear_context};

static SbCuContext *new_context(CUdevice device)
{
    SbCuContext *context = sb_cu_new(&sb_cu_context_kind, NULL);
    context->device = device;
    sb_cu_vector_add(&contexts, context);
    return context;
}

static void activate(SbCuContext *context)
{
    static const size_t limits[CU_LIMIT_MAX] = {
        [CU_LIMIT_STACK_SIZE] = 1024,
        [CU_LIMIT_PRINTF_FIFO_SIZE] = 1 << 20,
        [CU_LIMIT_MALLOC_HEAP_SIZE] = 8 << 20,
        [CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH] = 2,
        [CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT] = 2048,
        [CU_LIMIT_MAX_L2_FETCH_GRANULARITY] = 64,
    };
    static uint64_t latest_id;
    if (context->is_active)
        return;
    context->is_active = true;
    context->id = ++latest_id;
    context->cache_config = CU_FUNC_CACHE_PREFER_NONE;
    memcpy(context->limits, limits, sizeof limits);
}

static void deactivate(SbCuContext *context)
{
    if (!context->is_active)
        return;
    sb_cu_wait(SB_WAIT_DEVICE, context->device, false);
    sb_cu_notify_context_ending(context->object.handle);
    sb_cu_destroy_all_in(context);
    sb_cu_vector_clear(&context->peers);
    sb_cu_vector_clear(&context->streams);
    SB_CU_EACH (SbCuContext, other, contexts)
        sb_cu_vector_remove(&other->peers, context->object.handle);
    context->is_active = false;
    if (sb_standin_sticky_error())
        sb_cu_ask((SbDeviceRequest){.ask = SB_ASK_RESET});
}

CUresult sb_cu_context_find(CUcontext handle, SbCuContext **context)
{
    REQUIRE_ELSE(handle || current_count, CUDA_ERROR_INVALID_CONTEXT);
    *context = sb_cu_find(&sb_cu_context_kind, handle ? handle : current[current_count - 1]);
    REQUIRE_ELSE(*context, handle ? CUDA_ERROR_INVALID_CONTEXT : CUDA_ERROR_CONTEXT_IS_DESTROYED);
    REQUIRE_ELSE((*context)->is_active || (*context)->references, CUDA_ERROR_CONTEXT_IS_DESTROYED);
    activate(*context);
    return sb_standin_sticky_error();
}

bool sb_cu_context_shares_device(const SbCuContext *context)
{
    SB_CU_EACH (SbCuContext, other, contexts)
        if (other != context && other->device == context->device && other->streams.count)
            return true;
    return false;
}

static bool are_valid_flags(unsigned flags)
{
    unsigned schedule = flags & CU_CTX_SCHED_MASK;
    return !(flags & ~CU_CTX_FLAGS_MASK) && !(schedule & (schedule - 1));
}

static CUresult find_primary(CUdevice device, SbCuContext **primary)
{
    TRY(sb_cu_check_device(device));
    SB_CU_EACH (SbCuContext, context, contexts)
        if (context->is_primary && context->device == device) {
            *primary = context;
            return CUDA_SUCCESS;
        }
    *primary = new_context(device);
    (*primary)->is_primary = true;
    return CUDA_SUCCESS;
}

#define ENTER_PRIMARY(device) \
    ENTER();                  \
    SbCuContext *primary;     \
    TRY(find_primary(device, &primary))

CUresult cuDevicePrimaryCtxRetain(CUcontext *handle, CUdevice device)
{
    ENTER_PRIMARY(device);
    REQUIRE(handle);
    primary->references++;
    activate(primary);
    *handle = primary->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device)
{
    ENTER_PRIMARY(device);
    REQUIRE_ELSE(primary->references, CUDA_ERROR_INVALID_CONTEXT);
    if (--primary->references == 0)
        deactivate(primary);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device)
{
    ENTER_PRIMARY(device);
    deactivate(primary);
    primary->flags = 0;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxSetFlags_v2(CUdevice device, unsigned flags)
{
    ENTER_PRIMARY(device);
    REQUIRE(are_valid_flags(flags));
    primary->flags = flags;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active)
{
    ENTER_PRIMARY(device);
    REQUIRE(flags && active);
    *flags = primary->flags;
    *active = primary->is_active;
    return CUDA_SUCCESS;
}

CUresult cuCtxCreate_v2(CUcontext *handle, unsigned flags, CUdevice device)
{
    ENTER();
    REQUIRE(handle && are_valid_flags(flags));
    TRY(sb_cu_check_device(device));
    SbCuContext *context = new_context(device);
    context->flags = flags;
    activate(context);
    *handle = context->object.handle;
    return cuCtxPushCurrent_v2(*handle);
}

CUresult cuCtxCreate_v3(CUcontext *handle, CUexecAffinityParam *affinities, int count, unsigned flags, CUdevice device)
{
    SUPPORT_ONLY(!affinities || !count, "cuCtxCreate with an execution affinity");
    return cuCtxCreate_v2(handle, flags, device);
}

#if CUDA_VERSION >= 12050
CUresult cuCtxCreate_v4(CUcontext *handle, CUctxCreateParams *params, unsigned flags, CUdevice device)
{
    if (!params)
        return cuCtxCreate_v2(handle, flags, device);
    SUPPORT_ONLY(!params->cigParams, "cuCtxCreate with cigParams");
    return cuCtxCreate_v3(handle, params->execAffinityParams, params->numExecAffinityParams, flags, device);
}
#endif

CUresult cuCtxDestroy_v2(CUcontext handle)
{
    ENTER();
    REQUIRE(handle);
    FIND(SbCuContext, context, sb_cu_context_kind, handle);
    REQUIRE_ELSE(!context->is_primary, CUDA_ERROR_INVALID_CONTEXT);
    deactivate(context);
    sb_cu_destroy(context);
    if (current_count && current[current_count - 1] == handle)
        current_count--;
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext handle)
{
    ENTER();
    REQUIRE(handle);
    FIND(SbCuContext, context, sb_cu_context_kind, handle);
    SUPPORT_ONLY(current_count < MOST_NESTED, "cuCtxPushCurrent with 64 contexts on the stack");
    current[current_count++] = handle;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent_v2(CUcontext *handle)
{
    ENTER();
    REQUIRE_ELSE(current_count, CUDA_ERROR_INVALID_CONTEXT);
    current_count--;
    if (handle)
        *handle = current[current_count];
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext handle)
{
    ENTER();
    REQUIRE_ELSE(!handle || sb_cu_find(&sb_cu_context_kind, handle), CUDA_ERROR_INVALID_CONTEXT);
    if (current_count)
        current_count--;
    if (handle)
        current[current_count++] = handle;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *handle)
{
    ENTER();
    REQUIRE(handle);
    *handle = current_count ? current[current_count - 1] : NULL;
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 12010
CUresult cuCtxSetFlags(unsigned flags)
{
    ENTER_CONTEXT(context);
    REQUIRE(are_valid_flags(flags));
    context->flags = flags;
    return CUDA_SUCCESS;
}
#endif
