// The callbacks that the Sanitizer API puts before the program's instructions; monitor/code/patching.c says which goes
// where. Their first argument is the SbRunControl, or null in a launch that is left alone. A result of END_WARP makes
// the warp exit instead of going on.
#include "program/monitor/device/footprint.cuh"
#include "program/monitor/device/races.cuh"
#include "program/monitor/device/timing.cuh"

namespace monitor
{
constexpr int GO_ON = 0, END_WARP = 1;
constexpr uint32_t PREFETCH_FLAG = 1 << 3, BULK_UNIT = 16;
enum Space { GLOBAL, SHARED, REMOTE_SHARED };

static __device__ __forceinline__ bool strays(SbRunControl &control, const Access &access, Space space)
{
    if (!(control.tasks & SB_TASK_CONFINE))
        return false;
    bool is_inside = space == GLOBAL ? is_in_footprint(control, access.address)
                                     : (access.address & low_bits(SHARED_OFFSET_BITS)) < 4 * control.shared_words;
    // A load whose last bytes are unused comes with a size such as 12.
    if (is_inside && !(access.address & ((access.size & -access.size) - 1)))
        return false;
    control.outcome.stray_instruction = access.instruction;
    return true;
}

// With this inlined into the callbacks, any kernel that has a generic access faults (Sanitizer API 13.0, on an H200).
static __device__ __noinline__ int on_replayed_access(SbRunControl &control, Access access, Space space)
{
    if (is_overdue(control) || strays(control, access, space))
        return END_WARP;
    if (control.tasks & SB_TASK_DELAY)
        delay(control, access.instruction);
    if (!(control.tasks & SB_TASK_RACES))
        return GO_ON;
    SbShadowWord *word = space == GLOBAL ? global_shadow(control, access.address)
                                         : shared_shadow(control, access, space == REMOTE_SHARED);
    if (word)
        shadow_access(control, word, access, space == GLOBAL ? 0 : SB_PAIR_SHARED);
    return GO_ON;
}

static __device__ __forceinline__ bool is_replay(const SbRunControl *control)
{
    return control && control->tasks & SB_TASK_DEADLINE;
}

// A thread that has waited, or that follows one which has, is sure to see that the predecessor has ended.
static __device__ __forceinline__ bool overlaps_predecessor(const SbRunControl *control)
{
    return control && control->tasks & SB_TASK_OVERLAP &&
           !((const volatile SbOverlap &)control->outcome.overlap).has_ended;
}

static __device__ __forceinline__ Access with_overlap(SbRunControl *control, Access access)
{
    if (overlaps_predecessor(control)) {
        access.kind |= SB_TOUCH_EARLY;
        ((volatile SbOverlap &)control->outcome.overlap).is_active = 1;
    }
    return access;
}

static __device__ __forceinline__ int mark_access(SbRunControl *control, uint64_t pc, uint64_t address, uint32_t size,
                                                  uint32_t flags, const void *data)
{
    if (control && control->tasks & SB_TASK_FOOTPRINT && address && !(flags & PREFETCH_FLAG))
        mark(*control, with_overlap(control, describe(*control, pc, address, size, flags, data)));
    return GO_ON;
}

static __device__ __forceinline__ int replay_access(SbRunControl *control, uint64_t pc, uint64_t address, uint32_t size,
                                                    uint32_t flags, const void *data, Space space)
{
    if (!is_replay(control) || flags & PREFETCH_FLAG)
        return GO_ON;
    return on_replayed_access(*control, describe(*control, pc, address, size, flags, data), space);
}

static __device__ __forceinline__ bool copy_strays(SbRunControl *control, uint64_t pc, uint64_t address)
{
    return control && strays(*control, describe(*control, pc, address, 1, SB_TOUCH_READS, nullptr), GLOBAL);
}

static __device__ __forceinline__ int mark_bulk_copy(SbRunControl *control, uint64_t pc, uint64_t address,
                                                     uint32_t units, uint32_t flags)
{
    if (control && control->tasks & SB_TASK_FOOTPRINT && !(__activemask() & low_bits(lane())))
        mark_bulk(*control, with_overlap(control, describe(*control, pc, address, units * BULK_UNIT, flags, nullptr)));
    return GO_ON;
}

static __device__ __forceinline__ volatile SbThreadClock *thread_clock(const SbRunControl *control)
{
    volatile SbBlockClocks *clocks = control && control->tasks & SB_TASK_RACES ? own_clocks(*control) : nullptr;
    return clocks ? &clocks->threads[thread_in_block()] : nullptr;
}

static __device__ __forceinline__ int on_synchronization(SbRunControl *control, bool signals)
{
    if (control && control->tasks & SB_TASK_RACES)
        tick(*control, signals);
    return control && is_overdue(*control) ? END_WARP : GO_ON;
}
} // namespace monitor

using namespace monitor;
#define CALLBACK extern "C" __device__ __noinline__ int

// The program's own launches get these.
CALLBACK sb_mark_entry(SbRunControl *control, uint64_t)
{
    if (thread_in_block() == 0 && overlaps_predecessor(control))
        ((volatile SbOverlap &)control->outcome.overlap).has_entered = 1;
    return GO_ON;
}

CALLBACK sb_mark_global(SbRunControl *control, uint64_t pc, uint64_t address, uint32_t size, uint32_t flags,
                        const void *data)
{
    return mark_access(control, pc, address, size, flags, data);
}

CALLBACK sb_mark_async_copy(SbRunControl *control, uint64_t pc, uint64_t from, uint32_t, uint32_t size)
{
    return mark_access(control, pc, from, size, SB_TOUCH_READS, nullptr);
}

CALLBACK sb_mark_bulk_load(SbRunControl *control, uint64_t pc, uint64_t from, uint32_t, uint32_t, uint32_t data,
                           uint32_t)
{
    return mark_bulk_copy(control, pc, from, data & 0xffff, SB_TOUCH_READS);
}

CALLBACK sb_mark_bulk_store(SbRunControl *control, uint64_t pc, uint64_t to, uint32_t, uint32_t units)
{
    return mark_bulk_copy(control, pc, to, units, SB_TOUCH_WRITES);
}

CALLBACK sb_mark_bulk_reduction(SbRunControl *control, uint64_t pc, uint64_t to, uint32_t, uint32_t units)
{
    return mark_bulk_copy(control, pc, to, units, SB_TOUCH_READS | SB_TOUCH_WRITES);
}

// Replays get the rest.
CALLBACK sb_on_bulk_load(SbRunControl *control, uint64_t pc, uint64_t from, uint32_t, uint32_t, uint32_t, uint32_t)
{
    return copy_strays(control, pc, from) ? END_WARP : GO_ON;
}

CALLBACK sb_on_bulk_store(SbRunControl *control, uint64_t pc, uint64_t to, uint32_t, uint32_t)
{
    return copy_strays(control, pc, to) ? END_WARP : GO_ON;
}

CALLBACK sb_on_global(SbRunControl *control, uint64_t pc, uint64_t address, uint32_t size, uint32_t flags,
                      const void *data)
{
    return replay_access(control, pc, address, size, flags, data, GLOBAL);
}

CALLBACK sb_on_shared(SbRunControl *control, uint64_t pc, uint64_t address, uint32_t size, uint32_t flags,
                      const void *data)
{
    return replay_access(control, pc, address, size, flags, data, SHARED);
}

CALLBACK sb_on_remote_shared(SbRunControl *control, uint64_t pc, uint64_t address, uint32_t size, uint32_t flags,
                             const void *data)
{
    return replay_access(control, pc, address, size, flags, data, REMOTE_SHARED);
}

// PTX ISA, "ldmatrix": each matrix takes its rows' addresses from eight lanes.
CALLBACK sb_on_matrix(SbRunControl *control, uint64_t pc, uint32_t address, uint32_t size, uint32_t flags,
                      uint32_t count, const void *)
{
    return lane() < 8 * count ? replay_access(control, pc, address, size, flags, nullptr, SHARED) : GO_ON;
}

// The copy may write as soon as it is issued. That it may also write later is not modelled.
CALLBACK sb_on_async_copy(SbRunControl *control, uint64_t pc, uint64_t from, uint32_t to, uint32_t size)
{
    if (from && copy_strays(control, pc, from))
        return END_WARP;
    return replay_access(control, pc, to, size, SB_TOUCH_WRITES, nullptr, SHARED);
}

// A count of 0 stands for the whole block.
CALLBACK sb_on_barrier(SbRunControl *control, uint64_t, uint32_t, uint32_t thread_count, uint32_t)
{
    if (thread_count > 0)
        return on_synchronization(control, true);
    volatile SbThreadClock *clock = thread_clock(control);
    if (clock)
        clock->barriers = min(clock->barriers + 1u, MOST_TICKS);
    return GO_ON;
}

CALLBACK sb_on_syncwarp(SbRunControl *control, uint64_t, uint32_t)
{
    return on_synchronization(control, false);
}

CALLBACK sb_on_mbarrier(SbRunControl *control, uint64_t, uint64_t, uint32_t action, uint32_t)
{
    constexpr uint32_t FIRST_ARRIVAL = 2, LAST_ARRIVAL = 5;
    return action >= FIRST_ARRIVAL && action <= LAST_ARRIVAL ? on_synchronization(control, true) : GO_ON;
}

CALLBACK sb_on_copy_arrival(SbRunControl *control, uint64_t, uint32_t)
{
    return on_synchronization(control, true);
}

// A warp that waits for one which has been ended must end too.
CALLBACK sb_on_mbarrier_attempt(SbRunControl *control, uint64_t, uint64_t, uint32_t, uint32_t, uint32_t)
{
    return control && is_overdue(*control) ? END_WARP : GO_ON;
}

CALLBACK sb_on_cluster_arrival(SbRunControl *control, uint64_t)
{
    volatile SbThreadClock *clock = thread_clock(control);
    if (clock)
        clock->cluster_arrivals = clock->cluster_arrivals + 1;
    return GO_ON;
}

CALLBACK sb_on_cluster_wait(SbRunControl *control, uint64_t)
{
    volatile SbThreadClock *clock = thread_clock(control);
    if (clock)
        clock->cluster_waits = clock->cluster_arrivals;
    return GO_ON;
}
