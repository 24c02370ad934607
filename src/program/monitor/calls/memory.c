#include "program/monitor/calls/memory.h"

#include <dlfcn.h>

#include "program/injected/program/allocations.h"
#include "program/injected/replay/workspaces.h"
#include "program/injected/routes.h"
#include "program/monitor/calls/streams.h"
#include "program/monitor/checks/undefined.h"
#include "program/monitor/sampling.h"
#include "program/standin/process/host_access.h"

static SbRanges blocks;

SbInterval sb_block_around(uint64_t address)
{
    const SbRange *block = sb_ranges_find(&blocks, address), *range = sb_ranges_find(sb_allocations(), address);
    if (block || !range)
        return block ? (SbInterval){block->start, .end = block->end} : (SbInterval){0};
    return (SbInterval){range->start, .end = sb_ranges_last_joined(sb_allocations(), range)->end};
}

static void announce(uint64_t address, SbMemoryKind kind, SbHandle stream)
{
    const SbRange *range = sb_ranges_find(sb_allocations(), address);
    if (!range)
        return;
    SbDeviceRequest request = {SB_ASK_ALLOCATE, .stack = sb_standin_stack(),
                               .memory = {address, range->end - address, .kind = kind}};
    if (kind == SB_MEMORY_PINNED)
        sb_host_access_start();
    sb_tell(request, NULL, 0);
    if (range->kind == SB_RANGE_OWN)
        sb_undefined_allocate(address, range->end, request.stack);
    request.ask = SB_ASK_ACQUIRE;
    request.stream = stream;
    if (stream)
        sb_tell(request, NULL, 0);
}

/* The functions that share this begin with the same argument. Managed pages cannot be protected, so the server takes
 * them for the device's. */
static void allocated(const SbCall *call)
{
    announce(*((const cuMemAlloc_v2_params *)call->params)->dptr, SB_MEMORY_DEVICE, 0);
}

static void mapped(const SbCall *call)
{
    announce(((const cuMemMap_params *)call->params)->ptr, SB_MEMORY_MAPPED, 0);
}

static void allocated_async(const SbCall *call)
{
    const cuMemAllocAsync_params *p = call->params;
    announce(*p->dptr, SB_MEMORY_POOL, sb_call_stream_id(call, p->hStream));
}

static void allocated_from_pool(const SbCall *call)
{
    const cuMemAllocFromPoolAsync_params *p = call->params;
    announce(*p->dptr, SB_MEMORY_POOL, sb_call_stream_id(call, p->hStream));
}

static void allocated_host(const SbCall *call)
{
    announce((uintptr_t) * ((const cuMemAllocHost_v2_params *)call->params)->pp, SB_MEMORY_PINNED, 0);
}

static void registered(const SbCall *call)
{
    announce((uintptr_t)((const cuMemHostRegister_v2_params *)call->params)->p, SB_MEMORY_PINNED, 0);
}

/* The tracer has dropped its range by now, so the server says how large it was. */
static void release(uint64_t address, SbHandle stream, bool waits)
{
    const SbContext *context = sb_context_current();
    SbDeviceRequest request = {SB_ASK_FREE, .stream = stream, .stack = sb_sampling_is_awake() ? sb_standin_stack() : 0,
                               .memory = {address, .waits_for = waits && context ? context->device + 1 : 0}};
    uint64_t size = sb_tell(request, NULL, 0);
    sb_undefined_overwrite(SB_ONLY(address, .end = address + size));
    sb_ranges_cut(&blocks, address, address + size);
}

/* On entry, since another thread may be given the address before this call's exit. The functions that share this
 * begin with the same argument. */
static void freeing(const SbCall *call)
{
    uint64_t address = ((const cuMemFree_v2_params *)call->params)->dptr;
    if (address)
        release(address, 0, true);
}

static void freeing_async(const SbCall *call)
{
    const cuMemFreeAsync_params *p = call->params;
    SbHandle stream = sb_call_stream_id(call, p->hStream);
    if (stream)
        release(p->dptr, stream, false);
}

static void unmapping(const SbCall *call)
{
    const cuMemUnmap_params *p = call->params;
    release(p->ptr, 0, true);
    sb_undefined_overwrite(SB_ONLY(p->ptr, .end = p->ptr + p->size));
}

/* Its memory goes with it, and pages that were pinned must not stay protected. */
static void ending_context(const SbCall *call)
{
    (void)call;
    const SbContext *context = sb_context_current();
    sb_undefined_forget_all();
    if (context)
        sb_tell_host_wait(SB_WAIT_DEVICE, context->device);
}

const SbHook sb_memory_hooks[] = {
    {"cuMemAlloc", NULL, allocated, SB_HOOK_PLAIN},
    {"cuMemAllocPitch", NULL, allocated, SB_HOOK_PLAIN},
    {"cuMemAllocManaged", NULL, allocated, SB_HOOK_PLAIN},
    {"cuMemMap", NULL, mapped, SB_HOOK_PLAIN},
    {"cuMemAllocAsync", NULL, allocated_async, SB_HOOK_PLAIN},
    {"cuMemAllocFromPoolAsync", NULL, allocated_from_pool, SB_HOOK_PLAIN},
    {"cuMemAllocHost", NULL, allocated_host, SB_HOOK_PLAIN},
    {"cuMemHostAlloc", NULL, allocated_host, SB_HOOK_PLAIN},
    {"cuMemHostRegister", NULL, registered, SB_HOOK_PLAIN},
    {"cuMemFree", freeing, NULL, SB_HOOK_PLAIN},
    {"cuMemFreeHost", freeing, NULL, SB_HOOK_PLAIN},
    {"cuMemHostUnregister", freeing, NULL, SB_HOOK_PLAIN},
    {"cuMemFreeAsync", freeing_async, NULL, SB_HOOK_PLAIN},
    {"cuMemUnmap", unmapping, NULL, SB_HOOK_PLAIN},
    {"cuCtxDestroy", ending_context, NULL, SB_HOOK_PLAIN},
    {"cuDevicePrimaryCtxReset", ending_context, NULL, SB_HOOK_PLAIN},
    {0},
};

/* `size` is negative for a free. */
typedef struct {
    uint64_t address;
    int64_t size;
} BlockEvent;

static void follow_block(void *data)
{
    const BlockEvent *event = data;
    uint64_t start = event->address, end = start + (event->size < 0 ? -event->size : event->size);
    if (event->size < 0) {
        sb_ranges_cut(&blocks, start, end);
        sb_workspaces_discard(start, end - start);
        sb_undefined_overwrite(SB_ONLY(start, .end = end));
        return;
    }
    sb_ranges_add(&blocks, (SbRange){start, .end = end});
    SbHandle stack = sb_sampling_is_awake() ? sb_standin_stack() : 0;
    if (stack)
        sb_tell((SbDeviceRequest){SB_ASK_ADD_BLOCK, .stack = stack, .memory = {start, .size = end - start}}, NULL, 0);
    /* In a graph, a block has other owners before and after this one. */
    if (sb_capture_count == 0)
        sb_undefined_allocate(start, end, stack);
}

/* c10::reportMemoryUsageToProfiler, which the caching allocator calls for each block that it hands out or gets back.
 * A c10::Device is its type and then its index, a byte each. */
#define REPORT_SYMBOL "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"
void report_memory_usage(void *block, int64_t size, size_t allocated_size, size_t reserved_size,
                         uint16_t device) __asm__(REPORT_SYMBOL);

void report_memory_usage(void *block, int64_t size, size_t allocated_size, size_t reserved_size, uint16_t device)
{
    enum { CUDA_DEVICE_TYPE = 1 };
    static __typeof__(report_memory_usage) *_Atomic original;
    /* Python loads it with RTLD_LOCAL, where RTLD_NEXT does not look. */
    void *library = original ? NULL : dlopen("libc10.so", RTLD_LAZY | RTLD_NOLOAD);
    if (library)
        original = dlsym(library, REPORT_SYMBOL);
    if ((device & 0xff) == CUDA_DEVICE_TYPE)
        sb_run_as_hook(follow_block, &(BlockEvent){(uintptr_t)block, size});
    if (original)
        original(block, size, allocated_size, reserved_size, device);
}
