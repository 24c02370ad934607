#include "program/standin/driver/copy.h"

#include "program/standin/driver/array.h"
#include "program/standin/driver/host_call.h"

/* One end of a copy, as the program describes it. */
typedef struct {
    CUmemorytype type;
    const void *host;
    CUdeviceptr device;
    CUarray array;
    size_t x, y, z, pitch, height;
} Operand;

typedef struct {
    SbBoxPlace box;
    bool is_pageable;
    bool is_host;      /* pageable or pinned */
    bool always_waits; /* in a call that is not asynchronous */
} End;

static bool offset_of(SbBoxPlace box, uint64_t x, uint64_t y, uint64_t z, uint64_t *offset)
{
    uint64_t rows, planes;
    return !__builtin_mul_overflow(y, box.pitch, &rows) && !__builtin_mul_overflow(z, box.plane_pitch, &planes) &&
           !__builtin_add_overflow(rows, planes, offset) && !__builtin_add_overflow(*offset, x, offset);
}

static bool fits(uint64_t start, uint64_t count, uint64_t room)
{
    return start <= room && count <= room - start;
}

static CUresult locate(Operand operand, const CUDA_MEMCPY3D *copy, End *end)
{
    SbBoxPlace box = {operand.type == CU_MEMORYTYPE_HOST ? (uintptr_t)operand.host : operand.device, operand.pitch,
                      operand.pitch * operand.height};
    REQUIRE(operand.type >= CU_MEMORYTYPE_HOST && operand.type <= CU_MEMORYTYPE_UNIFIED);
    if (operand.type == CU_MEMORYTYPE_ARRAY) {
        FIND(SbCuArray, array, sb_cu_array_kind, operand.array);
        const SbTexture *layout = &array->layout;
        REQUIRE(fits(operand.x, copy->WidthInBytes, layout->pitch) && fits(operand.y, copy->Height, layout->height) &&
                fits(operand.z, copy->Depth, layout->depth));
        box = (SbBoxPlace){array->address, layout->pitch, layout->pitch * layout->height};
    } else {
        REQUIRE(box.address && (copy->Height == 1 || copy->WidthInBytes <= operand.pitch));
        REQUIRE(copy->Depth == 1 || (copy->WidthInBytes <= operand.pitch && copy->Height <= operand.height));
    }
    uint64_t start, size;
    REQUIRE(offset_of(box, operand.x, operand.y, operand.z, &start) &&
            offset_of(box, copy->WidthInBytes, copy->Height - 1, copy->Depth - 1, &size));
    const SbCuAllocation *allocation = sb_cu_allocation_at(box.address);
    box.address += start;
    if (allocation)
        REQUIRE(sb_cu_is_allocated(box.address, size));
    else
        REQUIRE(operand.type != CU_MEMORYTYPE_DEVICE);
    *end = (End){box, !allocation, !allocation || allocation->kind == SB_MEMORY_PINNED,
                 allocation && (allocation->always_waits || allocation->kind == SB_MEMORY_MANAGED)};
    return CUDA_SUCCESS;
}

static bool is_empty(const CUDA_MEMCPY3D *copy)
{
    return !copy->WidthInBytes || !copy->Height || !copy->Depth;
}

static CUresult locate_ends(const CUDA_MEMCPY3D *copy, End *to, End *from)
{
    REQUIRE(!copy->srcLOD && !copy->dstLOD);
    TRY(locate((Operand){copy->dstMemoryType, copy->dstHost, copy->dstDevice, copy->dstArray, copy->dstXInBytes,
                         copy->dstY, copy->dstZ, copy->dstPitch, copy->dstHeight},
               copy, to));
    return locate((Operand){copy->srcMemoryType, copy->srcHost, copy->srcDevice, copy->srcArray, copy->srcXInBytes,
                            copy->srcY, copy->srcZ, copy->srcPitch, copy->srcHeight},
                  copy, from);
}

CUresult sb_cu_copy_check(const CUDA_MEMCPY3D *copy)
{
    End to, from;
    return is_empty(copy) ? CUDA_SUCCESS : locate_ends(copy, &to, &from);
}

static void move_rows(SbBoxPlace to, SbBoxPlace from, const SbCopyRequest *copy)
{
    for (uint64_t z = 0; z < copy->depth; z++)
        for (uint64_t y = 0; y < copy->height; y++)
            memmove((void *)(to.address + z * to.plane_pitch + y * to.pitch),
                    (void *)(from.address + z * from.plane_pitch + y * from.pitch), copy->width);
}

/* The rows go through a buffer of ours even if they are contiguous: the program's may share a page with registered
 * memory, and a system call fails on a watched page. */
static CUresult transfer(SbExchange *exchange, End to, End from)
{
    SbCopyRequest *copy = &exchange->request.copy;
    size_t size = copy->width * copy->height * copy->depth;
    void *rows = malloc(size);
    REQUIRE_ELSE(rows, CUDA_ERROR_OUT_OF_MEMORY);
    SbBoxPlace packed = {(uintptr_t)rows, copy->width, copy->width * copy->height};
    CUresult status;
    if (from.is_pageable) {
        move_rows(packed, from.box, copy);
        copy->from = (SbBoxPlace){0, packed.pitch, packed.plane_pitch};
        exchange->payload = rows;
        exchange->request.payload_size = size;
        status = sb_standin_ask(exchange);
    } else {
        copy->to = (SbBoxPlace){0, packed.pitch, packed.plane_pitch};
        exchange->answer = rows;
        exchange->answer_size = size;
        status = sb_cu_ask_blocking(exchange);
        if (!status && exchange->reply.payload_size == size)
            move_rows(to.box, packed, copy);
    }
    free(rows);
    return status;
}

/* CUDA Driver API, "API synchronization behavior". */
CUresult sb_cu_copy_run(const CUDA_MEMCPY3D *copy, SbCuCallForm form, SbCuPlace place)
{
    if (is_empty(copy))
        return CUDA_SUCCESS;
    End to = {0}, from = {0};
    TRY(locate_ends(copy, &to, &from));
    bool may_wait = form != SB_CU_NEVER_WAITS, within_host = to.is_host && from.is_host;
    bool from_pinned = from.is_host && !from.is_pageable;
    bool waits_before = may_wait && from.is_pageable && (form == SB_CU_SYNCHRONOUS || within_host);
    bool waits_after =
        may_wait &&
        (to.is_pageable || within_host ||
         (form == SB_CU_SYNCHRONOUS && (to.is_host || from_pinned || to.always_waits || from.always_waits)));
    if (waits_before)
        TRY(sb_cu_wait(SB_WAIT_STREAM, place.stream, false));
    else if (from.is_pageable && !may_wait)
        TRY(sb_cu_host_calls_finish(place));

    SbExchange exchange = {.request = sb_cu_request(SB_ASK_COPY, 0, place)};
    exchange.request.copy = (SbCopyRequest){
        .to = to.box, .from = from.box, .width = copy->WidthInBytes, .height = copy->Height, .depth = copy->Depth};
    if (to.is_pageable && from.is_pageable)
        move_rows(to.box, from.box, &exchange.request.copy);
    else
        TRY(to.is_pageable || from.is_pageable ? transfer(&exchange, to, from) : (CUresult)sb_standin_ask(&exchange));
    return waits_after ? sb_cu_wait(SB_WAIT_STREAM, place.stream, false) : CUDA_SUCCESS;
}

CUresult sb_cu_fill_check(const CUDA_MEMSET_NODE_PARAMS *fill)
{
    REQUIRE(fill->elementSize == 1 || fill->elementSize == 2 || fill->elementSize == 4);
    if (!fill->width || !fill->height)
        return CUDA_SUCCESS;
    uint64_t width, size;
    REQUIRE(!__builtin_mul_overflow(fill->width, fill->elementSize, &width) && fill->dst % fill->elementSize == 0);
    REQUIRE(fill->height == 1 || (width <= fill->pitch && fill->pitch % fill->elementSize == 0));
    REQUIRE(offset_of((SbBoxPlace){.pitch = fill->pitch}, width, fill->height - 1, 0, &size));
    REQUIRE(sb_cu_is_allocated(fill->dst, size));
    return CUDA_SUCCESS;
}

CUresult sb_cu_fill_run(const CUDA_MEMSET_NODE_PARAMS *fill, SbCuCallForm form, SbCuPlace place)
{
    TRY(sb_cu_fill_check(fill));
    if (!fill->width || !fill->height)
        return CUDA_SUCCESS;
    SbDeviceRequest request = sb_cu_request(SB_ASK_FILL, 0, place);
    request.copy = (SbCopyRequest){.to = {fill->dst, fill->pitch, 0},
                                   .width = fill->width * fill->elementSize,
                                   .height = fill->height,
                                   .depth = 1,
                                   .pattern = fill->value,
                                   .pattern_size = fill->elementSize};
    TRY(sb_cu_ask(request));
    const SbCuAllocation *target = sb_cu_allocation_at(fill->dst);
    bool waits = form == SB_CU_SYNCHRONOUS &&
                 (target->kind == SB_MEMORY_PINNED || target->kind == SB_MEMORY_MANAGED || target->always_waits);
    return waits ? sb_cu_wait(SB_WAIT_STREAM, place.stream, false) : CUDA_SUCCESS;
}
