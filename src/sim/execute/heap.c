#include "sim/execute/heap.h"

#include <inttypes.h>

#include "sim/device/checker.h"
#include "sim/device/describe.h"

/* CUDA C++ Programming Guide, "Dynamic Global Memory Allocation and Operations": allocations are aligned to 16 bytes.
 * What a GPU's allocator takes for itself is not documented, and is not counted. */
enum { GRANULE = 16, REGION_ALIGNMENT = 4096, LARGEST_SPAN = 1 << 30 };

static void note_progress(SbSimDevice *device)
{
    device->progressed = true;
    device->watching = false;
}

void sb_heap_allocate(SbWarp *warp, const SbOp *op, unsigned lane)
{
    if (op->source_count > 1 && sb_lane_source(warp, op, 1, lane) > REGION_ALIGNMENT)
        return sb_fault_unsupported(warp, lane, op, "an allocation that is aligned to more than 4096 bytes");
    SbGlobalMemory *memory = &warp->device->memory;
    uint64_t size = sb_lane_source(warp, op, 0, lane), share = sb_align_up(MAX(size, 1), GRANULE);
    uint64_t room = memory->heap_size - MIN(memory->heap_used, memory->heap_size);
    if (size > room || share > room)
        return sb_lane_set(warp->rows, op, 0, lane, 0);
    SbRegion *region = sb_memory_allocate(memory, "an allocation of the device heap", SB_SPACE_GLOBAL, size, NULL);
    region->starts_undefined = true;
    region->heap_share = share;
    memory->heap_used += share;
    sb_lane_set(warp->rows, op, 0, lane, region->address);
    note_progress(warp->device);
}

static void report_bad_free(const SbWarp *warp, const SbOp *op, unsigned lane, uint64_t address)
{
    SbSimDevice *device = warp->device;
    const char *message =
        sb_memory_freed_at(&device->memory, address)
            ? "free is given memory that has been freed already"
            : sb_pool_printf(device->state.pool,
                             "free is given 0x%" PRIx64 ", which no malloc in a kernel has returned", address);
    sb_fault_at(
        warp, lane, op, "free",
        (SbFinding){.cause = SB_CAUSE_ILLEGAL_ACCESS,
                    .message = message,
                    .repair = "have one thread free each allocation once, by the pointer that malloc returned"});
}

void sb_heap_free(SbWarp *warp, const SbOp *op, unsigned lane)
{
    SbSimDevice *device = warp->device;
    uint64_t address = sb_lane_source(warp, op, 0, lane);
    if (!address)
        return;
    SbRegion *region = sb_memory_find(&device->memory, address);
    if (!region || region->address != address || !region->heap_share)
        return report_bad_free(warp, op, lane, address);
    /* The next owner may write any of it, so a free races with whatever a write would race with. */
    for (uint64_t offset = 0; offset < region->size; offset += LARGEST_SPAN) {
        SbSpan span = {region, offset, MIN(region->size - offset, LARGEST_SPAN)};
        SB_NOTIFY(device, on_spans, &(SbSpanAccess){warp, op, lane, SB_ACCESS_WRITE, .spans = &span, .count = 1});
    }
    sb_memory_free(&device->memory, region);
    note_progress(device);
}
