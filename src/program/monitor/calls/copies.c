#include "program/monitor/calls/copies.h"

#include <stdlib.h>

#include "program/injected/program/allocations.h"
#include "program/monitor/calls/streams.h"
#include "program/monitor/checks/undefined.h"
#include "program/monitor/sampling.h"

enum { MOST_ROWS = 1 << 20 };

typedef enum { ON_DEVICE, PINNED, PAGEABLE } Kind;

typedef struct {
    SbBoxPlace box; /* its address is 0 for an array */
    Kind kind;
} End;

typedef struct {
    End to, from;
    uint64_t width, height, depth;
} Copy;

static End end_at(SbBoxPlace box)
{
    const SbRange *range = sb_ranges_find(sb_allocations(), box.address);
    if (range)
        return (End){box, range->kind == SB_RANGE_HOST ? PINNED : ON_DEVICE};
    return (End){box, !box.address || sb_allocations_discover(box.address, &(SbRange){0}) ? ON_DEVICE : PAGEABLE};
}

static Copy linear(uint64_t to, uint64_t from, uint64_t size)
{
    return (Copy){end_at((SbBoxPlace){.address = to}), end_at((SbBoxPlace){.address = from}), size, 1, 1};
}

static End end_of(CUmemorytype type, const void *host, CUdeviceptr device, SbBoxPlace offset)
{
    if (type == CU_MEMORYTYPE_ARRAY)
        return (End){.kind = ON_DEVICE};
    offset.address += type == CU_MEMORYTYPE_HOST ? (uintptr_t)host : device;
    return end_at(offset);
}

/* Of any of the driver's structs for a copy in two or three dimensions. */
#define END_OF(p, side, z, height)                                                                                  \
    end_of((p)->side##MemoryType, (p)->side##Host, (p)->side##Device,                                               \
           (SbBoxPlace){((z) * (height) + (p)->side##Y) * (p)->side##Pitch + (p)->side##XInBytes, (p)->side##Pitch, \
                        (height) * (p)->side##Pitch})
#define COPY_OF_3D(p)                                                                                            \
    (Copy)                                                                                                       \
    {                                                                                                            \
        END_OF(p, dst, (p)->dstZ, (p)->dstHeight), END_OF(p, src, (p)->srcZ, (p)->srcHeight), (p)->WidthInBytes, \
            (p)->Height, (p)->Depth                                                                              \
    }

/* The caller clears them. Past the limit, only the first rows are listed. */
static SbIntervals bytes_of(const Copy *copy, End end)
{
    SbIntervals bytes = {0};
    for (uint64_t z = 0; z < copy->depth && end.box.address && end.kind != PAGEABLE; z++)
        for (uint64_t y = 0; y < copy->height && bytes.count < MOST_ROWS; y++) {
            uint64_t start = end.box.address + z * end.box.plane_pitch + y * end.box.pitch;
            sb_intervals_append(&bytes, (SbInterval){start, .end = start + copy->width});
        }
    return bytes;
}

static void tell(const Copy *copy, SbDeviceRequest request)
{
    SbIntervals read = bytes_of(copy, copy->from), written = bytes_of(copy, copy->to);
    SbTouches touches = {0};
    SB_EACH (bytes, &read)
        *SB_PUSH(&touches) = (SbMonitoredTouch){bytes->start, .end = bytes->end};
    SB_EACH (bytes, &written)
        *SB_PUSH(&touches) =
            (SbMonitoredTouch){bytes->start, bytes->end, .writes = true, .is_flag = request.copy.is_flag};
    request.copy.from.address = copy->from.kind == PAGEABLE ? 0 : copy->from.box.address;
    sb_tell(request, touches.items, touches.count * sizeof *touches.items);

    if (copy->to.kind != ON_DEVICE)
        sb_undefined_download(&read, sb_request_stack(&request));
    if (written.count == MOST_ROWS)
        sb_undefined_forget_all();
    else if (copy->to.kind == ON_DEVICE && read.count == 1 && written.count == 1)
        sb_undefined_follow_copy(written.items->start, read.items->start, sb_intervals_size(&read));
    else
        sb_undefined_overwrite(&written);
    free(touches.items);
    sb_intervals_clear(&read);
    sb_intervals_clear(&written);
}

void sb_tell_copy(const CUDA_MEMCPY3D *copy, SbDeviceRequest place)
{
    place.ask = SB_ASK_COPY;
    tell(&COPY_OF_3D(copy), place);
}

static Copy copy_of_fill(const CUDA_MEMSET_NODE_PARAMS *fill, SbDeviceRequest *request)
{
    request->ask = SB_ASK_FILL;
    request->copy.pattern = fill->value;
    request->copy.pattern_size = fill->elementSize;
    return (Copy){end_at((SbBoxPlace){fill->dst, .pitch = fill->pitch}), .width = fill->width * fill->elementSize,
                  .height = fill->height, .depth = 1};
}

void sb_tell_fill(const CUDA_MEMSET_NODE_PARAMS *fill, SbDeviceRequest place)
{
    Copy copy = copy_of_fill(fill, &place);
    tell(&copy, place);
}

/* The stream of a call that has none. */
static const CUstream *const SYNCHRONOUS = NULL;

/* CUDA Driver API, "API synchronization behavior". */
static void enqueue(const SbCall *call, const CUstream *handle, Copy copy, SbDeviceRequest request)
{
    const SbContext *context = sb_context_current();
    request.stream = sb_stream_id(context, sb_call_stream(call, handle ? *handle : NULL));
    if (!request.stream || copy.width * copy.height * copy.depth == 0)
        return;
    bool within_host = copy.to.kind != ON_DEVICE && copy.from.kind != ON_DEVICE;
    if (copy.from.kind == PAGEABLE && !handle)
        sb_tell_host_wait(SB_WAIT_STREAM, request.stream);
    SbSample sample = context->stuck ? (SbSample){0} : sb_sample(NULL, request.stream);
    request.stack = sample.stack;
    if (sample.is_taken) {
        tell(&copy, request);
    } else {
        sb_tell_unchecked(request.stream);
        sb_undefined_forget_all();
    }
    if (copy.to.kind == PAGEABLE || within_host || (!handle && (copy.to.kind == PINNED || copy.from.kind == PINNED)))
        sb_tell_host_wait(SB_WAIT_STREAM, request.stream);
}

static void copied(const SbCall *call, const CUstream *stream, Copy copy)
{
    enqueue(call, stream, copy, (SbDeviceRequest){.ask = SB_ASK_COPY});
}

/* Defines the hooks of a function and of its asynchronous twin, which takes a stream after the same arguments. */
#define COPY_HOOKS(name, Params, copy)           \
    static void name(const SbCall *call)         \
    {                                            \
        const Params *p = call->params;          \
        copied(call, SYNCHRONOUS, copy);         \
    }                                            \
    static void name##_async(const SbCall *call) \
    {                                            \
        const Params *p = call->params;          \
        copied(call, &p->hStream, copy);         \
    }

COPY_HOOKS(copied_linear, cuMemcpyAsync_params, linear(p->dst, p->src, p->ByteCount))
COPY_HOOKS(copied_peer, cuMemcpyPeerAsync_params, linear(p->dstDevice, p->srcDevice, p->ByteCount))
COPY_HOOKS(copied_to_array, cuMemcpyHtoAAsync_v2_params, linear(0, (uintptr_t)p->srcHost, p->ByteCount))
COPY_HOOKS(copied_from_array, cuMemcpyAtoHAsync_v2_params, linear((uintptr_t)p->dstHost, 0, p->ByteCount))
COPY_HOOKS(copied_2d, cuMemcpy2DAsync_v2_params,
           ((Copy){END_OF(p->pCopy, dst, 0, 0), END_OF(p->pCopy, src, 0, 0), p->pCopy->WidthInBytes, p->pCopy->Height,
                   1}))
COPY_HOOKS(copied_3d, cuMemcpy3DAsync_v2_params, COPY_OF_3D(p->pCopy))
COPY_HOOKS(copied_3d_peer, cuMemcpy3DPeerAsync_params, COPY_OF_3D(p->pCopy))

static void filled(const SbCall *call, const CUstream *stream, CUDA_MEMSET_NODE_PARAMS fill, bool is_flag)
{
    SbDeviceRequest request = {.copy.is_flag = is_flag};
    Copy copy = copy_of_fill(&fill, &request);
    enqueue(call, stream, copy, request);
}

#define FILL_HOOKS(name, Params, ...)                                             \
    static void name(const SbCall *call)                                          \
    {                                                                             \
        const Params *p = call->params;                                           \
        filled(call, SYNCHRONOUS, (CUDA_MEMSET_NODE_PARAMS){__VA_ARGS__}, false); \
    }                                                                             \
    static void name##_async(const SbCall *call)                                  \
    {                                                                             \
        const Params *p = call->params;                                           \
        filled(call, &p->hStream, (CUDA_MEMSET_NODE_PARAMS){__VA_ARGS__}, false); \
    }

FILL_HOOKS(filled_8, cuMemsetD8Async_params, p->dstDevice, 0, p->uc, 1, p->N, 1)
FILL_HOOKS(filled_16, cuMemsetD16Async_params, p->dstDevice, 0, p->us, 2, p->N, 1)
FILL_HOOKS(filled_32, cuMemsetD32Async_params, p->dstDevice, 0, p->ui, 4, p->N, 1)
FILL_HOOKS(filled_2d_8, cuMemsetD2D8Async_params, p->dstDevice, p->dstPitch, p->uc, 1, p->Width, p->Height)
FILL_HOOKS(filled_2d_16, cuMemsetD2D16Async_params, p->dstDevice, p->dstPitch, p->us, 2, p->Width, p->Height)
FILL_HOOKS(filled_2d_32, cuMemsetD2D32Async_params, p->dstDevice, p->dstPitch, p->ui, 4, p->Width, p->Height)

static void wrote_32(const SbCall *call)
{
    const cuStreamWriteValue32_v2_params *p = call->params;
    filled(call, &p->stream, (CUDA_MEMSET_NODE_PARAMS){p->addr, 0, p->value, 4, 1, 1}, true);
}

static void wrote_64(const SbCall *call)
{
    const cuStreamWriteValue64_v2_params *p = call->params;
    filled(call, &p->stream, (CUDA_MEMSET_NODE_PARAMS){p->addr, 0, p->value, 4, 2, 1}, true);
}

static void wrote_unknown_bytes(const SbCall *call)
{
    (void)call;
    sb_undefined_forget_all();
}

static void copied_batch(const SbCall *call)
{
    wrote_unknown_bytes(call);
    if (sb_sampling_is_awake())
        sb_tell_seen(0, 0, (SbObservation){SB_SEEN_SKIPPED, .count = 1},
                     "the bytes of a batch of copies are not followed");
}

/* The functions that share a hook take the same arguments, but for their types. */
const SbHook sb_copy_hooks[] = {
    {"cuMemcpy", NULL, copied_linear, SB_HOOK_PLAIN},
    {"cuMemcpyHtoD", NULL, copied_linear, SB_HOOK_PLAIN},
    {"cuMemcpyDtoH", NULL, copied_linear, SB_HOOK_PLAIN},
    {"cuMemcpyDtoD", NULL, copied_linear, SB_HOOK_PLAIN},
    {"cuMemcpyAsync", NULL, copied_linear_async, SB_HOOK_PLAIN},
    {"cuMemcpyHtoDAsync", NULL, copied_linear_async, SB_HOOK_PLAIN},
    {"cuMemcpyDtoHAsync", NULL, copied_linear_async, SB_HOOK_PLAIN},
    {"cuMemcpyDtoDAsync", NULL, copied_linear_async, SB_HOOK_PLAIN},
    {"cuMemcpyPeer", NULL, copied_peer, SB_HOOK_PLAIN},
    {"cuMemcpyPeerAsync", NULL, copied_peer_async, SB_HOOK_PLAIN},
    {"cuMemcpyHtoA", NULL, copied_to_array, SB_HOOK_PLAIN},
    {"cuMemcpyDtoA", NULL, copied_to_array, SB_HOOK_PLAIN},
    {"cuMemcpyHtoAAsync", NULL, copied_to_array_async, SB_HOOK_PLAIN},
    {"cuMemcpyAtoH", NULL, copied_from_array, SB_HOOK_PLAIN},
    {"cuMemcpyAtoD", NULL, copied_from_array, SB_HOOK_PLAIN},
    {"cuMemcpyAtoHAsync", NULL, copied_from_array_async, SB_HOOK_PLAIN},
    {"cuMemcpy2D", NULL, copied_2d, SB_HOOK_PLAIN},
    {"cuMemcpy2DUnaligned", NULL, copied_2d, SB_HOOK_PLAIN},
    {"cuMemcpy2DAsync", NULL, copied_2d_async, SB_HOOK_PLAIN},
    {"cuMemcpy3D", NULL, copied_3d, SB_HOOK_PLAIN},
    {"cuMemcpy3DAsync", NULL, copied_3d_async, SB_HOOK_PLAIN},
    {"cuMemcpy3DPeer", NULL, copied_3d_peer, SB_HOOK_PLAIN},
    {"cuMemcpy3DPeerAsync", NULL, copied_3d_peer_async, SB_HOOK_PLAIN},
    {"cuMemsetD8", NULL, filled_8, SB_HOOK_PLAIN},
    {"cuMemsetD16", NULL, filled_16, SB_HOOK_PLAIN},
    {"cuMemsetD32", NULL, filled_32, SB_HOOK_PLAIN},
    {"cuMemsetD8Async", NULL, filled_8_async, SB_HOOK_PLAIN},
    {"cuMemsetD16Async", NULL, filled_16_async, SB_HOOK_PLAIN},
    {"cuMemsetD32Async", NULL, filled_32_async, SB_HOOK_PLAIN},
    {"cuMemsetD2D8", NULL, filled_2d_8, SB_HOOK_PLAIN},
    {"cuMemsetD2D16", NULL, filled_2d_16, SB_HOOK_PLAIN},
    {"cuMemsetD2D32", NULL, filled_2d_32, SB_HOOK_PLAIN},
    {"cuMemsetD2D8Async", NULL, filled_2d_8_async, SB_HOOK_PLAIN},
    {"cuMemsetD2D16Async", NULL, filled_2d_16_async, SB_HOOK_PLAIN},
    {"cuMemsetD2D32Async", NULL, filled_2d_32_async, SB_HOOK_PLAIN},
    {"cuStreamWriteValue32", NULL, wrote_32, SB_HOOK_PLAIN},
    {"cuStreamWriteValue64", NULL, wrote_64, SB_HOOK_PLAIN},
    {"cuMemcpyBatchAsync", NULL, copied_batch, SB_HOOK_PLAIN},
    {"cuMemcpy3DBatchAsync", NULL, copied_batch, SB_HOOK_PLAIN},
    {"cuMemBatchDecompressAsync", NULL, copied_batch, SB_HOOK_PLAIN},
    {"cuStreamBatchMemOp", NULL, wrote_unknown_bytes, SB_HOOK_PLAIN},
    {0},
};
