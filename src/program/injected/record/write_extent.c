#include "program/injected/record/write_extent.h"

#include "program/injected/tracer.h"

enum { ALWAYS_WATCHED = 32 << 20, MOST_WATCHED = 1 << 30, LEARNING_LAUNCHES = 4 };

typedef struct {
    uint32_t launches, farthest;
} Extent;

static Extent *extent_of(const SbLaunchFrame *launch, const SbReach *reach)
{
    static SbMap extents;
    struct {
        SbKernelId kernel;
        SbLaunchShape shape;
        SbPointerPlace place;
    } key = {launch->kernel, launch->shape, reach->place};
    return sb_map_get(&extents, &key, sizeof key, sizeof(Extent));
}

static uint64_t limit_of(Extent *extent, void (*await_writes)(void))
{
    if (extent->launches < LEARNING_LAUNCHES) {
        extent->launches++;
        return MOST_WATCHED;
    }
    if (extent->launches == LEARNING_LAUNCHES) {
        extent->launches++;
        await_writes();
    }
    /* A power of two is the same in both runs, though stale data may hide the last of what was written. */
    uint64_t limit = ALWAYS_WATCHED;
    while (limit < 2 * (uint64_t)extent->farthest && limit < MOST_WATCHED)
        limit *= 2;
    return limit;
}

void sb_write_extent_apply(const SbLaunchFrame *launch, SbReach *reach, uint64_t full_size, void (*await_writes)(void))
{
    uint64_t limit = full_size > ALWAYS_WATCHED ? limit_of(extent_of(launch, reach), await_writes) : full_size;
    reach->size = SB_MIN(full_size, limit);
    reach->shortened = reach->size < full_size;
}

void sb_write_extent_learn(const SbLaunchFrame *launch, const SbReach *reach, const SbWrite *write)
{
    if (write->last < ALWAYS_WATCHED / 2)
        return;
    Extent *extent = extent_of(launch, reach);
    extent->farthest = SB_MAX(extent->farthest, write->last);
    if (sb_write_may_go_on(reach, write) && reach->size < MOST_WATCHED)
        extent->launches = 0;
}
