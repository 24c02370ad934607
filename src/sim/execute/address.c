#include "sim/execute/address.h"

#include <inttypes.h>

#include "sim/device/describe.h"
#include "sim/device/sharing.h"

SB_HOT void sb_targets_of(const SbWarp *warp, const SbOp *op, unsigned source, uint64_t offset,
                          uint64_t *restrict addresses)
{
    const void *row = sb_row(warp->rows, sb_op_source(op, source));
    if (sb_op_is_wide(op, op->destination_count + source))
#pragma GCC unroll 8
        for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++)
            addresses[lane] = ((const uint64_t *)row)[lane] + offset;
    else
#pragma GCC unroll 4
        for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++)
            addresses[lane] = (uint32_t)(((const uint32_t *)row)[lane] + (uint32_t)offset);
}

void sb_targets_set(SbTargets *targets, const SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    targets->space = op->memory.space;
    targets->shared_variable = op->memory.shared_variable;
    targets->rest = lanes;
    sb_targets_of(warp, op, 0, op->memory.offset, targets->addresses);
}

/* Where an address points. */
typedef struct {
    SbRegion *region; /* NULL if nowhere */
    uint64_t base;    /* the address of its first byte */
    uint64_t size;
    uint64_t lane_stride; /* in local memory, every lane has its own */
    uint64_t lane_step;   /* between the bases of neighbouring lanes */
} Window;

/* The last variable that starts at or below the address, and that is not empty. */
static SbRegion *shared_region_at(const SbBlock *block, uint64_t address)
{
    size_t low = 1, high = block->grid->decoded->shared_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (block->shared[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    while (low > 0 && block->shared[low - 1].size == 0)
        low--;
    return &block->shared[low > 0 ? low - 1 : sb_dynamic_shared(block->grid->decoded)];
}

/* An address of .shared::cta may have lost its rank, as one in a matrix descriptor has. */
SB_INLINE Window shared_window(SbBlock *block, uint32_t variable, bool reaches_cluster, uint64_t base, uint64_t address)
{
    uint64_t rank = (address - base) >> SB_RANK_SHIFT;
    if (rank >= block->cluster->size || (!reaches_cluster && rank != 0))
        rank = block->rank;
    if (reaches_cluster)
        block = block->cluster->blocks[rank];
    base += rank << SB_RANK_SHIFT;
    SbRegion *region = variable ? &block->shared[variable - 1] : shared_region_at(block, address - base);
    return (Window){region, base + region->address, .size = region->size};
}

/* An operation mostly goes to the region that it went to last. */
SB_INLINE SbRegion *global_region_at(SbSimDevice *device, const SbOp *op, uint64_t address, SbAccessKind kind)
{
    SbRegion **recent = &device->memory.recent[(uintptr_t)op / sizeof *op % SB_RECENT_REGIONS];
    if (!*recent || address - (*recent)->address >= (*recent)->size)
        *recent = device->sharing ? sb_view_at(device, address, kind != SB_ACCESS_READ)
                                  : sb_memory_find(&device->memory, address);
    return *recent;
}

SB_INLINE Window window_at(SbWarp *warp, const SbOp *op, SbSpace space, uint32_t shared_variable, bool reaches_cluster,
                           uint64_t address, SbAccessKind kind)
{
    uint64_t number = address >> SB_WINDOW_BITS, base = 0;
    if (space == SB_SPACE_GENERIC && number >= SB_WINDOW_SHARED && number <= SB_WINDOW_PARAM) {
        space = number == SB_WINDOW_SHARED  ? SB_SPACE_SHARED
                : number == SB_WINDOW_LOCAL ? SB_SPACE_LOCAL
                                            : SB_SPACE_PARAM;
        base = sb_window_base(number);
        reaches_cluster = true;
    }
    if (space == SB_SPACE_LOCAL) {
        uint64_t step = base ? UINT64_C(1) << SB_LOCAL_OWNER_SHIFT : 0, size = warp->grid->decoded->stack_size;
        return (Window){&warp->local, base + step * sb_local_owner(warp, 0), size, size, step};
    }
    if (space == SB_SPACE_SHARED)
        return shared_window(warp->block, shared_variable, reaches_cluster, base, address);
    SbRegion *region =
        space == SB_SPACE_PARAM ? &warp->grid->params : global_region_at(warp->device, op, address, kind);
    return region ? (Window){region, base + region->address, .size = region->size} : (Window){0};
}

const uint8_t *sb_peek(SbWarp *warp, unsigned lane, uint64_t address, uint64_t *available)
{
    Window window = window_at(warp, NULL, SB_SPACE_GENERIC, 0, true, address, SB_ACCESS_READ);
    uint64_t offset = address - window.base - lane * window.lane_step;
    *available = offset < window.size ? window.size - offset : 0;
    return *available ? window.region->data + lane * window.lane_stride + offset : NULL;
}

static const char *bounds_text(const SbSimDevice *device, Window window, uint64_t offset)
{
    const SbRegion *region = window.region;
    const char *element = sb_element_name(device, region, (int64_t)offset);
    if (region->buffer)
        return sb_pool_printf(device->state.pool, "at %s reaches outside its %" PRIu64 " elements", element,
                              window.size / sb_type_info(region->buffer->type)->size);
    return sb_pool_printf(device->state.pool, "at %s reaches outside its %" PRIu64 " bytes", element, window.size);
}

static void report_illegal(const SbAccess *access, unsigned lane, Window window, uint64_t address, uint32_t alignment)
{
    SbSimDevice *device = access->warp->device;
    const SbRegion *region = window.region;
    const char *action = access->kind == SB_ACCESS_READ     ? "read"
                         : access->kind == SB_ACCESS_UPDATE ? "atomic"
                                                            : "write";
    const char *problem, *repair = "check the index against the size";
    uint64_t offset = address - window.base - lane * window.lane_step;
    /* Shared addresses have 32 bits, so one below the first variable has wrapped around. */
    if (region && region->space == SB_SPACE_SHARED && address == (uint32_t)address)
        offset = (uint64_t)(int32_t)offset;
    const char *freed = offset < window.size ? NULL : sb_memory_freed_at(&device->memory, address);
    if (freed) {
        region = NULL;
        problem = sb_pool_printf(device->state.pool, "goes to %s, which has been freed", freed);
        repair = "free it only after the kernels that use it have finished";
    } else if (region && region->space == SB_SPACE_LOCAL && offset >= window.size &&
               offset % (1 << SB_LOCAL_OWNER_SHIFT) < window.size) {
        problem = "goes through a pointer to another thread's local memory";
        repair =
            "a local variable's address means something only to its own thread; share the data through shared memory";
    } else if (region && region->space == SB_SPACE_SHARED && offset >= window.size &&
               (offset + region->address) % (1 << SB_RANK_SHIFT) - region->address < window.size) {
        problem = sb_pool_printf(device->state.pool, "goes to the block of rank %u, which the instruction cannot reach",
                                 (unsigned)((uint32_t)address >> SB_RANK_SHIFT));
        repair = "check the rank against the cluster's size, and that the instruction has .shared::cluster";
    } else if (!region) {
        problem = sb_pool_printf(device->state.pool, "at address 0x%" PRIx64 " lies in no buffer or variable", address);
        repair = "check the index, and that the pointer is not null";
    } else if (offset >= window.size || access->size > window.size - offset) {
        problem = bounds_text(device, window, offset);
        bool is_dynamic =
            region->block && region == &region->block->shared[sb_dynamic_shared(access->warp->grid->decoded)];
        if (region->buffer)
            repair = "check the index, and the buffer's `count`";
        else if (is_dynamic)
            repair = "check the index, and the launch's `shared`, which is in bytes";
        if ((region->buffer || is_dynamic) && (int64_t)offset >= 0 && !device->state.fault) {
            device->state.needed_size = offset + access->size;
            device->state.short_buffer = region->buffer ? region->buffer->name : NULL;
        }
    } else if (address % alignment) {
        problem = sb_pool_printf(device->state.pool, "at %s is not aligned to %u bytes",
                                 sb_element_name(device, region, (int64_t)offset), alignment);
        repair = "align the address, or use a narrower access";
    } else {
        problem = sb_pool_printf(device->state.pool, "goes to %s, which is read-only", sb_region_name(device, region));
        repair = NULL;
    }
    bool is_first = !device->state.fault;
    sb_fault_at(access->warp, lane, access->op, action,
                (SbFinding){
                    .cause = SB_CAUSE_ILLEGAL_ACCESS,

                    .subject = region ? sb_region_name(device, region) : NULL,
                    .message = sb_pool_printf(device->state.pool, "a %u-byte %s %s", access->size, action, problem),
                    .repair = repair,
                });
    device->state.fault_is_certain |= is_first && !access->op->memory.idioms.is_indirect;
}

void sb_report_misaligned(const SbAccess *access, unsigned lane, uint64_t address, uint32_t alignment)
{
    const SbMemoryUse *use = &access->op->memory;
    report_illegal(access, lane,
                   window_at(access->warp, access->op, use->space, use->shared_variable, use->reaches_cluster, address,
                             access->kind),
                   address, alignment);
}

/* Sets the offsets of all lanes, and returns those whose access lies wholly in the window. */
SB_INLINE SbLanes lanes_within(Window window, uint32_t size, const uint64_t *restrict addresses,
                               uint64_t *restrict offsets)
{
    uint64_t last = window.size - size, base = window.base, misalignment = size - 1, strays = 0;
    uint64_t stray_bits = UINT64_C(1) << 63 | misalignment;
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++, base += window.lane_step) {
        uint64_t offset = offsets[lane] = addresses[lane] - base;
        strays |= offset | ((last - offset) & ~misalignment);
    }
    SbLanes within = SB_ALL_LANES;
    if (strays & stray_bits) {
        uint32_t inside[SB_WARP_SIZE];
        for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++)
            inside[lane] = ((offsets[lane] | ((last - offsets[lane]) & ~misalignment)) & stray_bits) == 0;
        within = sb_row_lanes(inside);
    }
    for (unsigned lane = 0; window.lane_stride && lane < SB_WARP_SIZE; lane++)
        offsets[lane] += lane * window.lane_stride;
    return within;
}

SB_INLINE bool is_run(const uint64_t *values, uint64_t size)
{
    if (values[SB_WARP_SIZE - 1] - values[0] != (SB_WARP_SIZE - 1) * size)
        return false;
    uint64_t gaps = 0, expected = values[0];
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++, expected += size)
        gaps |= values[lane] ^ expected;
    return gaps == 0;
}

/* The usual access: a run needs only its ends checked. */
SB_INLINE bool locate_run(SbAccess *access, Window window, const SbTargets *targets)
{
    uint64_t size = access->size, offset = targets->addresses[0] - window.base;
    if (targets->rest != SB_ALL_LANES || window.lane_stride || offset >= window.size ||
        SB_WARP_SIZE * size > window.size - offset || offset & (size - 1) || !is_run(targets->addresses, size))
        return false;
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++, offset += size)
        access->offsets[lane] = offset;
    access->lanes = SB_ALL_LANES;
    return access->is_run = true;
}

SB_INLINE Window locate(SbAccess *access, const SbTargets *targets)
{
    Window window =
        window_at(access->warp, access->op, targets->space, targets->shared_variable,
                  access->op->memory.reaches_cluster, targets->addresses[sb_first_lane(targets->rest)], access->kind);
    access->region = window.region;
    if (locate_run(access, window, targets))
        return window;
    access->lanes = targets->rest & lanes_within(window, access->size, targets->addresses, access->offsets);
    access->is_run = window.lane_stride && access->lanes == SB_ALL_LANES && is_run(access->offsets, access->size);
    return window;
}

SB_HOT bool sb_access_shared_rows(SbAccess *access, const SbTargets *targets)
{
    const SbRegion *region = locate(access, targets).region;
    return region && region->space == SB_SPACE_SHARED && access->lanes == targets->rest &&
           targets->addresses[0] % access->size == 0;
}

/* Lanes that follow each other in memory are claimed together. */
static bool claim_lanes(const SbAccess *access)
{
    bool writes = access->kind != SB_ACCESS_READ;
    if (access->is_run)
        return sb_claim(access->region, access->offsets[0], SB_WARP_SIZE * (uint64_t)access->size, writes);
    uint64_t start = access->offsets[sb_first_lane(access->lanes)], end = start;
    SB_EACH_LANE (lane, access->lanes) {
        uint64_t offset = access->offsets[lane];
        if (offset < start || offset > end) {
            if (!sb_claim(access->region, start, end - start, writes))
                return false;
            start = end = offset;
        }
        end = MAX(end, offset + access->size);
    }
    return sb_claim(access->region, start, end - start, writes);
}

SB_HOT bool sb_access_next(SbAccess *access, SbTargets *targets)
{
    SbSimDevice *device = access->warp->device;
    if (!targets->rest || device->state.status != SB_RUNNING)
        return false;
    unsigned first = sb_first_lane(targets->rest);
    Window window = locate(access, targets);
    SbRegion *region = window.region;
    bool writes = access->kind != SB_ACCESS_READ;
    if (!region || !(access->lanes & sb_lane_bit(first)) ||
        (writes && (region->space == SB_SPACE_CONST || region->space == SB_SPACE_PARAM))) {
        report_illegal(access, first, window, targets->addresses[first], access->size);
        return false;
    }
    targets->rest &= ~access->lanes;
    if (region->view)
        return (region->assumed_read_only && !writes) || claim_lanes(access);
    region->was_read |= !writes;
    return !writes || sb_region_prepare_write(region);
}

bool sb_span_at(const SbSpanAccess *access, SbSpace space, uint32_t shared_variable, uint64_t address, uint32_t size,
                uint32_t alignment, SbSpan *span)
{
    Window window = window_at(access->warp, access->op, space, shared_variable, true, address, access->kind);
    SbRegion *region = window.region;
    uint64_t offset = address - window.base - access->lane * window.lane_step;
    bool writes = access->kind != SB_ACCESS_READ;
    if (!region || offset > window.size || size > window.size - offset || address % alignment != 0 ||
        (writes && (region->space == SB_SPACE_CONST || region->space == SB_SPACE_PARAM))) {
        report_illegal(&(SbAccess){access->warp, access->op, .kind = access->kind, .size = size}, access->lane, window,
                       address, alignment);
        return false;
    }
    *span = (SbSpan){region, offset + access->lane * window.lane_stride, size};
    if (region->view)
        return sb_claim(region, offset, size, writes);
    region->was_read |= !writes;
    return !writes || sb_region_prepare_write(region);
}
