/* The many forms of copy and fill. */
#include "program/standin/driver/capture.h"

/* The stream of a call that is not asynchronous. No stream has this handle. */
#define SYNCHRONOUS ((CUstream)UINTPTR_MAX)

static bool always_waits(const SbCuContext *context)
{
    enum { SYNC_MEMOPS = 0x80 }; /* CU_CTX_SYNC_MEMOPS, since CUDA 12.1 */
    return context->flags & SYNC_MEMOPS;
}

static CUresult submit(SbCuWork *work, CUstream handle)
{
    ENTER_STREAM(stream, handle == SYNCHRONOUS ? NULL : handle);
    bool is_copy = work->type == CU_GRAPH_NODE_TYPE_MEMCPY;
    TRY(is_copy ? sb_cu_copy_check(&work->copy) : sb_cu_fill_check(&work->fill));
    if (handle != SYNCHRONOUS)
        return sb_cu_submit(stream, work);
    TRY(sb_cu_capture_forbid(stream));
    SbCuPlace place = {.stream = stream->id, .stack = sb_standin_stack()};
    bool waits = always_waits(stream->object.context);
    TRY(is_copy ? sb_cu_copy_run(&work->copy, SB_CU_SYNCHRONOUS, place)
                : sb_cu_fill_run(&work->fill, SB_CU_SYNCHRONOUS, place));
    return waits ? sb_cu_wait(SB_WAIT_STREAM, place.stream, false) : CUDA_SUCCESS;
}

static CUresult copy_box(const CUDA_MEMCPY3D *copy, CUstream stream)
{
    REQUIRE(copy);
    return submit(&(SbCuWork){.type = CU_GRAPH_NODE_TYPE_MEMCPY, .copy = *copy}, stream);
}

/* The members that all descriptions of a copy have. */
#define SAME_END(end, from)                                                                                       \
    .end##XInBytes = (from)->end##XInBytes, .end##Y = (from)->end##Y, .end##MemoryType = (from)->end##MemoryType, \
    .end##Host = (from)->end##Host, .end##Device = (from)->end##Device, .end##Array = (from)->end##Array,         \
    .end##Pitch = (from)->end##Pitch
#define SAME_PLANE(from) \
    SAME_END(src, from), SAME_END(dst, from), .WidthInBytes = (from)->WidthInBytes, .Height = (from)->Height

static CUresult copy_plane(const CUDA_MEMCPY2D *copy, CUstream stream)
{
    REQUIRE(copy);
    return copy_box(&(CUDA_MEMCPY3D){SAME_PLANE(copy), .Depth = 1}, stream);
}

static CUresult copy_peer_box(const CUDA_MEMCPY3D_PEER *copy, CUstream stream)
{
    REQUIRE(copy);
    return copy_box(&(CUDA_MEMCPY3D){SAME_PLANE(copy), .Depth = copy->Depth, .srcZ = copy->srcZ,
                                     .srcHeight = copy->srcHeight, .dstZ = copy->dstZ, .dstHeight = copy->dstHeight},
                    stream);
}

#define HOST(end, pointer) .end##MemoryType = CU_MEMORYTYPE_HOST, .end##Host = (pointer)
#define DEVICE(end, address) .end##MemoryType = CU_MEMORYTYPE_DEVICE, .end##Device = (address)
#define ANY(end, address) .end##MemoryType = CU_MEMORYTYPE_UNIFIED, .end##Device = (address)
#define ARRAY(end, handle, offset) \
    .end##MemoryType = CU_MEMORYTYPE_ARRAY, .end##Array = (handle), .end##XInBytes = (offset)
#define COPY_ROW(to, from, size, stream) \
    copy_box(&(CUDA_MEMCPY3D){to, from, .WidthInBytes = (size), .Height = 1, .Depth = 1}, stream)

/* CUDA C++ Programming Guide, "Peer-to-Peer Memory Copy": this form follows all earlier work on both devices, and all
 * later work on them follows it. Their legacy streams carry that order. */
static CUresult order_legacy_streams(CUcontext earlier, CUcontext later)
{
    CUevent event;
    TRY(cuCtxPushCurrent_v2(earlier));
    CUresult status = cuEventCreate(&event, CU_EVENT_DISABLE_TIMING);
    if (!status) {
        cuEventRecord(event, NULL);
        cuCtxSetCurrent(later);
        status = cuStreamWaitEvent(NULL, event, 0);
        cuEventDestroy_v2(event);
    }
    cuCtxPopCurrent_v2(NULL);
    return status;
}

static CUresult order_with_peers(CUcontext to, CUcontext from, bool peers_first)
{
    ENTER_CONTEXT(context);
    CUcontext own = context->object.handle, peers[] = {to, from};
    for (size_t i = 0; i < COUNT_OF(peers); i++)
        if (peers[i] && peers[i] != own)
            TRY(peers_first ? order_legacy_streams(peers[i], own) : order_legacy_streams(own, peers[i]));
    return CUDA_SUCCESS;
}

CUresult cuMemcpyPeer(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context, size_t size)
{
    TRY(order_with_peers(to_context, from_context, true));
    TRY(COPY_ROW(DEVICE(dst, to), DEVICE(src, from), size, SYNCHRONOUS));
    return order_with_peers(to_context, from_context, false);
}

CUresult cuMemcpy3DPeer(const CUDA_MEMCPY3D_PEER *copy)
{
    REQUIRE(copy);
    TRY(order_with_peers(copy->dstContext, copy->srcContext, true));
    TRY(copy_peer_box(copy, SYNCHRONOUS));
    return order_with_peers(copy->dstContext, copy->srcContext, false);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context, size_t size,
                           CUstream stream)
{
    (void)to_context, (void)from_context;
    return COPY_ROW(DEVICE(dst, to), DEVICE(src, from), size, stream);
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size)
{
    return COPY_ROW(ANY(dst, to), ANY(src, from), size, SYNCHRONOUS);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream)
{
    return COPY_ROW(ANY(dst, to), ANY(src, from), size, stream);
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t size)
{
    return COPY_ROW(DEVICE(dst, to), HOST(src, from), size, SYNCHRONOUS);
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t size, CUstream stream)
{
    return COPY_ROW(DEVICE(dst, to), HOST(src, from), size, stream);
}

CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t size)
{
    return COPY_ROW(HOST(dst, to), DEVICE(src, from), size, SYNCHRONOUS);
}

CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t size, CUstream stream)
{
    return COPY_ROW(HOST(dst, to), DEVICE(src, from), size, stream);
}

CUresult cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t size)
{
    return COPY_ROW(DEVICE(dst, to), DEVICE(src, from), size, SYNCHRONOUS);
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream)
{
    return COPY_ROW(DEVICE(dst, to), DEVICE(src, from), size, stream);
}

CUresult cuMemcpyDtoA_v2(CUarray to, size_t to_offset, CUdeviceptr from, size_t size)
{
    return COPY_ROW(ARRAY(dst, to, to_offset), DEVICE(src, from), size, SYNCHRONOUS);
}

CUresult cuMemcpyAtoD_v2(CUdeviceptr to, CUarray from, size_t from_offset, size_t size)
{
    return COPY_ROW(DEVICE(dst, to), ARRAY(src, from, from_offset), size, SYNCHRONOUS);
}

CUresult cuMemcpyHtoA_v2(CUarray to, size_t to_offset, const void *from, size_t size)
{
    return COPY_ROW(ARRAY(dst, to, to_offset), HOST(src, from), size, SYNCHRONOUS);
}

CUresult cuMemcpyHtoAAsync_v2(CUarray to, size_t to_offset, const void *from, size_t size, CUstream stream)
{
    return COPY_ROW(ARRAY(dst, to, to_offset), HOST(src, from), size, stream);
}

CUresult cuMemcpyAtoH_v2(void *to, CUarray from, size_t from_offset, size_t size)
{
    return COPY_ROW(HOST(dst, to), ARRAY(src, from, from_offset), size, SYNCHRONOUS);
}

CUresult cuMemcpyAtoHAsync_v2(void *to, CUarray from, size_t from_offset, size_t size, CUstream stream)
{
    return COPY_ROW(HOST(dst, to), ARRAY(src, from, from_offset), size, stream);
}

CUresult cuMemcpyAtoA_v2(CUarray to, size_t to_offset, CUarray from, size_t from_offset, size_t size)
{
    return COPY_ROW(ARRAY(dst, to, to_offset), ARRAY(src, from, from_offset), size, SYNCHRONOUS);
}

CUresult cuMemcpy2D_v2(const CUDA_MEMCPY2D *copy)
{
    return copy_plane(copy, SYNCHRONOUS);
}

CUresult cuMemcpy2DUnaligned_v2(const CUDA_MEMCPY2D *copy)
{
    return copy_plane(copy, SYNCHRONOUS);
}

CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D *copy, CUstream stream)
{
    return copy_plane(copy, stream);
}

CUresult cuMemcpy3D_v2(const CUDA_MEMCPY3D *copy)
{
    return copy_box(copy, SYNCHRONOUS);
}

CUresult cuMemcpy3DAsync_v2(const CUDA_MEMCPY3D *copy, CUstream stream)
{
    return copy_box(copy, stream);
}

CUresult cuMemcpy3DPeerAsync(const CUDA_MEMCPY3D_PEER *copy, CUstream stream)
{
    return copy_peer_box(copy, stream);
}

static CUresult fill(CUDA_MEMSET_NODE_PARAMS rows, CUstream stream)
{
    return submit(&(SbCuWork){.type = CU_GRAPH_NODE_TYPE_MEMSET, .fill = rows}, stream);
}

#define FILL(pitch, width, height, stream) \
    fill((CUDA_MEMSET_NODE_PARAMS){to, pitch, value, sizeof value, width, height}, stream)
#define DEFINE_FILLS(bits, Value)                                                                             \
    CUresult cuMemsetD##bits##_v2(CUdeviceptr to, Value value, size_t count)                                  \
    {                                                                                                         \
        return FILL(0, count, 1, SYNCHRONOUS);                                                                \
    }                                                                                                         \
    CUresult cuMemsetD##bits##Async(CUdeviceptr to, Value value, size_t count, CUstream stream)               \
    {                                                                                                         \
        return FILL(0, count, 1, stream);                                                                     \
    }                                                                                                         \
    CUresult cuMemsetD2D##bits##_v2(CUdeviceptr to, size_t pitch, Value value, size_t width, size_t height)   \
    {                                                                                                         \
        return FILL(pitch, width, height, SYNCHRONOUS);                                                       \
    }                                                                                                         \
    CUresult cuMemsetD2D##bits##Async(CUdeviceptr to, size_t pitch, Value value, size_t width, size_t height, \
                                      CUstream stream)                                                        \
    {                                                                                                         \
        return FILL(pitch, width, height, stream);                                                            \
    }

DEFINE_FILLS(8, unsigned char)
DEFINE_FILLS(16, unsigned short)
DEFINE_FILLS(32, unsigned)
