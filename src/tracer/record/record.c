#include "tracer/record/record.h"

#include "tracer/gate.h"
#include "tracer/program/allocations.h"
#include "tracer/program/nvtx.h"
#include "tracer/program/regions.h"
#include "tracer/record/recorder.h"
#include "tracer/record/turn.h"
#include "tracer/scratch.h"

/* A program whose memory is no more than this, beyond what the pointers reach, has all of it looked at. */
enum { SMALL_REST = 16 << 20, VECTOR = 16 };

typedef struct {
    SbLaunchFrame frame;
    const char *unobserved;
    SB_LIST(SbArgumentDigest) arguments;
    SB_LIST(SbReach) reaches;
    SbAreas areas;
} Watch;

static _Thread_local Watch watch;

static const SbRegions *find_regions(const SbContext *context, const SbArguments *arguments)
{
    static SbRegions regions;
    regions.count = 0;
    sb_regions_add_pointed(&regions, sb_allocations(), context, arguments);
    size_t pointed_count = regions.count;
    sb_regions_add_rest(&regions, sb_allocations(), context, SMALL_REST);
    if (regions.count > SB_MOST_AREAS)
        regions.count = pointed_count;
    return &regions;
}

static bool take_copies(SbContext *context)
{
    sb_scratch_reset(context);
    SB_EACH (area, &watch.areas) {
        area->copy = sb_scratch_take(context, area->size + 2 * VECTOR);
        if (!area->copy)
            return false;
    }
    return true;
}

/* Returns why the launch cannot be watched, or NULL. */
static const char *note_before(const SbLaunch *launch, const SbArguments *arguments)
{
    const SbRegions *regions = find_regions(launch->context, arguments);
    if (regions->count > SB_MOST_AREAS)
        return "it has more than 4096 pointers";
    SB_EACH (region, regions) {
        uint64_t size = SB_MIN(region->end - region->start, SB_LARGEST_REACH);
        *SB_PUSH(&watch.areas) = (SbNotedArea){.address = region->start, .size = size};
        *SB_PUSH(&watch.reaches) = (SbReach){.address = region->start, .size = size, .place = region->pointer.place};
    }
    if (!take_copies(launch->context)) {
        /* The blocks that we hold may be of the wrong sizes. */
        sb_scratch_give_back(launch->context);
        if (!take_copies(launch->context))
            return "the device had too little free memory for a copy of what it could write";
    }
    return sb_recorder_note_before(launch->context, launch->stream, &watch.areas, false)
               ? NULL
               : "the device had failed before";
}

void sb_record_before(const SbLaunch *launch)
{
    watch.arguments.count = watch.reaches.count = watch.areas.count = 0;
    /* It runs, and is logged, as a part of its graph. */
    if (launch->captured)
        return;
    watch.frame = (SbLaunchFrame){.kernel = launch->kernel->id, .range = sb_nvtx_range(), .shape = launch->shape};
    watch.unobserved = sb_turn_take(launch->context, launch->stream, &watch.frame.stream);
    if (launch->untouchable) {
        sb_turn_interrupt(launch->context);
        watch.unobserved = launch->unsafe;
    }
    const SbArguments *arguments = sb_launch_arguments(launch);
    SB_EACH (digest, &arguments->digests)
        *SB_PUSH(&watch.arguments) = *digest;
    if (!watch.unobserved)
        watch.unobserved = launch->kernel->wanted ? note_before(launch, arguments) : "--kernel left it out";
}

void sb_record_after(const SbLaunch *launch, CUresult result)
{
    if (launch->captured)
        return;
    bool noted_before = !watch.unobserved;
    if (noted_before && (result != CUDA_SUCCESS || sb_gate_breached() ||
                         !sb_recorder_note_after(launch->context, launch->stream, &watch.areas))) {
        sb_recorder_abandon(launch->context, launch->stream);
        sb_turn_interrupt(launch->context);
        watch.unobserved = "it did not have the device to itself within the --timeout";
    }
    if (result != CUDA_SUCCESS)
        return;
    watch.frame.unobserved = sb_log_text(watch.unobserved);
    watch.frame.argument_count = watch.arguments.count;
    watch.frame.reach_count = watch.unobserved ? 0 : watch.reaches.count;
    sb_recorder_queue_launch(launch->context, &watch.frame, watch.arguments.items, watch.reaches.items);
    sb_recorder_drain(false);
}

bool sb_record_finish(void)
{
    return sb_recorder_drain(true);
}
