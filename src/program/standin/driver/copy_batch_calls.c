/* Batches of copies. CUDA orders a batch within its stream, but not its copies among themselves. */
#include "program/standin/driver/array.h"
#include "program/standin/driver/capture.h"

#if CUDA_VERSION >= 12080

/* Each copy gets a stream of its own, forked from the batch's and joined to it. */
static CUresult run_batch(CUstream handle, const CUDA_MEMCPY3D *copies, size_t count)
{
    ENTER_STREAM(stream, handle);
    REQUIRE(stream->role != SB_STREAM_ROLE_LEGACY);
    TRY(sb_cu_capture_forbid(stream));
    for (size_t i = 0; i < count; i++)
        TRY(sb_cu_copy_check(&copies[i]));
    CUdevice device = stream->object.context->device;
    SbCuPlace place = {.stream = stream->id, .stack = sb_standin_stack()};
    SbHandle start = sb_cu_bare_event_new(), end = sb_cu_bare_event_new();
    CUresult status = sb_cu_ask(sb_cu_request(SB_ASK_RECORD_EVENT, start, place));
    for (size_t i = 0; !status && i < count; i++) {
        SbCuPlace fork = {.stream = sb_cu_bare_stream_new(device, SB_STREAM_ROLE_NON_BLOCKING), .stack = place.stack};
        sb_cu_ask(sb_cu_request(SB_ASK_STREAM_WAIT, start, fork));
        status = sb_cu_copy_run(&copies[i], SB_CU_NEVER_WAITS, fork);
        sb_cu_ask(sb_cu_request(SB_ASK_RECORD_EVENT, end, fork));
        sb_cu_ask(sb_cu_request(SB_ASK_STREAM_WAIT, end, place));
        sb_cu_ask((SbDeviceRequest){.ask = SB_ASK_DESTROY_STREAM, .id = fork.stream});
    }
    sb_cu_ask((SbDeviceRequest){.ask = SB_ASK_DESTROY_EVENT, .id = start});
    sb_cu_ask((SbDeviceRequest){.ask = SB_ASK_DESTROY_EVENT, .id = end});
    return status;
}

static bool is_valid_order(CUmemcpySrcAccessOrder order)
{
    return order >= CU_MEMCPY_SRC_ACCESS_ORDER_STREAM && order <= CU_MEMCPY_SRC_ACCESS_ORDER_ANY;
}

/* Memory that the device reaches is read in the stream's order, which is right only if that is what was asked for. */
static CUresult check_order(CUmemcpySrcAccessOrder order, CUdeviceptr source)
{
    ENTER();
    REQUIRE(is_valid_order(order));
    SUPPORT_ONLY(order == CU_MEMCPY_SRC_ACCESS_ORDER_STREAM || !sb_cu_allocation_at(source),
                 "a batch of copies that reads CUDA's memory out of the stream's order");
    return CUDA_SUCCESS;
}

CUresult cuMemcpyBatchAsync(CUdeviceptr *to, CUdeviceptr *from, size_t *sizes, size_t count,
                            CUmemcpyAttributes *attributes, size_t *starts, size_t attribute_count, size_t *failed,
                            CUstream stream)
{
    if (failed)
        *failed = SIZE_MAX;
    REQUIRE(to && from && sizes && count && attributes && starts && attribute_count && starts[0] == 0);
    for (size_t i = 0, at = 0; i < count; i++) {
        at += at + 1 < attribute_count && starts[at + 1] == i;
        TRY(check_order(attributes[at].srcAccessOrder, from[i]));
    }
    CUDA_MEMCPY3D *copies = sb_cu_alloc(count * sizeof *copies);
    for (size_t i = 0; i < count; i++)
        copies[i] = (CUDA_MEMCPY3D){.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                                    .srcDevice = from[i],
                                    .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                                    .dstDevice = to[i],
                                    .WidthInBytes = sizes[i],
                                    .Height = 1,
                                    .Depth = 1};
    CUresult status = run_batch(stream, copies, count);
    free(copies);
    return status;
}

/* Widths count an array's texels if there is one, and else bytes. */
static CUresult describe_box(const CUDA_MEMCPY3D_BATCH_OP *box, CUDA_MEMCPY3D *copy)
{
    ENTER();
    size_t unit = 1;
    const CUmemcpy3DOperand *ends[] = {&box->src, &box->dst};
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        if (ends[i]->type != CU_MEMCPY_OPERAND_TYPE_POINTER) {
            FIND(SbCuArray, array, sb_cu_array_kind, ends[i]->op.array.array);
            unit = array->texel_size;
        }
    *copy = (CUDA_MEMCPY3D){
        .WidthInBytes = box->extent.width * unit, .Height = box->extent.height, .Depth = box->extent.depth};
#define SET_END(end)                                                                                          \
    if (box->end.type == CU_MEMCPY_OPERAND_TYPE_POINTER) {                                                    \
        copy->end##MemoryType = CU_MEMORYTYPE_UNIFIED;                                                        \
        copy->end##Device = box->end.op.ptr.ptr;                                                              \
        copy->end##Pitch = box->end.op.ptr.rowLength ? box->end.op.ptr.rowLength * unit : copy->WidthInBytes; \
        copy->end##Height = box->end.op.ptr.layerHeight ? box->end.op.ptr.layerHeight : copy->Height;         \
    } else {                                                                                                  \
        copy->end##MemoryType = CU_MEMORYTYPE_ARRAY;                                                          \
        copy->end##Array = box->end.op.array.array;                                                           \
        copy->end##XInBytes = box->end.op.array.offset.x * unit;                                              \
        copy->end##Y = box->end.op.array.offset.y;                                                            \
        copy->end##Z = box->end.op.array.offset.z;                                                            \
    }
    SET_END(src)
    SET_END(dst)
    return check_order(box->srcAccessOrder, copy->srcDevice);
}

CUresult cuMemcpy3DBatchAsync(size_t count, CUDA_MEMCPY3D_BATCH_OP *boxes, size_t *failed, unsigned long long flags,
                              CUstream stream)
{
    if (failed)
        *failed = SIZE_MAX;
    REQUIRE(count && boxes && flags == 0);
    CUDA_MEMCPY3D *copies = sb_cu_alloc(count * sizeof *copies);
    CUresult status = CUDA_SUCCESS;
    for (size_t i = 0; !status && i < count; i++)
        status = describe_box(&boxes[i], &copies[i]);
    if (!status)
        status = run_batch(stream, copies, count);
    free(copies);
    return status;
}
#endif

#if CUDA_VERSION >= 13000
CUresult cuMemcpyBatchAsync_v2(CUdeviceptr *to, CUdeviceptr *from, size_t *sizes, size_t count,
                               CUmemcpyAttributes *attributes, size_t *starts, size_t attribute_count, CUstream stream)
{
    return cuMemcpyBatchAsync(to, from, sizes, count, attributes, starts, attribute_count, NULL, stream);
}

CUresult cuMemcpy3DBatchAsync_v2(size_t count, CUDA_MEMCPY3D_BATCH_OP *boxes, unsigned long long flags, CUstream stream)
{
    return cuMemcpy3DBatchAsync(count, boxes, NULL, flags, stream);
}
#endif
