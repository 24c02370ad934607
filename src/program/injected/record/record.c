#include "program/injected/record/record.h"

#include "model/mix.h"
#include "program/injected/gate.h"
#include "program/injected/program/allocations.h"
#include "program/injected/program/launch_arguments.h"
#include "program/injected/program/nvtx.h"
#include "program/injected/program/segments.h"
#include "program/injected/record/recorder.h"
#include "program/injected/record/serialize.h"
#include "program/injected/record/write_extent.h"
#include "program/injected/scratch.h"

/* A program whose memory is no more than this, beyond what the pointers reach, has all of it looked at. */
enum { SMALL_REST = 16 << 20 };

typedef struct {
    SbLaunchFrame frame;
    const char *unobserved;
    SB_LIST(SbArgumentDigest) arguments;
    SB_LIST(SbReach) reaches;
    SbAreas areas;
} Watch;

static _Thread_local Watch watch;

static const SbSegments *find_segments(const SbContext *context, const SbTracedArguments *arguments)
{
    static SbSegments segments;
    segments.count = 0;
    sb_segments_add_pointed(&segments, sb_allocations(), context, arguments);
    size_t pointed_count = segments.count;
    watch.frame.everything =
        sb_segments_add_rest(&segments, sb_allocations(), context, SMALL_REST) && segments.count <= SB_MOST_AREAS;
    if (!watch.frame.everything)
        segments.count = pointed_count;
    SB_EACH (pointer, &arguments->pointers) {
        const SbRange *range = pointer->alone ? sb_ranges_find(sb_allocations(), pointer->address) : NULL;
        watch.frame.foreign |= range && !sb_range_is_own(range, context, true);
    }
    return &segments;
}

static bool take_copies(SbContext *context)
{
    sb_scratch_reset(context);
    SB_EACH (area, &watch.areas) {
        area->copy = sb_scratch_take(context, area->size + 2 * SB_VECTOR);
        if (!area->copy)
            return false;
    }
    return true;
}

static void await_writes(void)
{
    sb_recorder_drain(true);
}

/* Returns why the launch cannot be watched, or NULL. */
static const char *summarize_before(const SbTracedLaunch *launch, const SbTracedArguments *arguments)
{
    const SbSegments *segments = find_segments(launch->context, arguments);
    if (segments->count > SB_MOST_AREAS)
        return "it has more than 4096 pointers";
    SB_EACH (segment, segments) {
        SbReach reach = {.address = segment->start, .managed = segment->managed, .place = segment->pointer.place};
        sb_write_extent_apply(&watch.frame, &reach, segment->end - segment->start, await_writes);
        *SB_PUSH(&watch.reaches) = reach;
        *SB_PUSH(&watch.areas) = (SbSummarizedArea){.address = reach.address, .size = reach.size};
        watch.frame.everything &= !reach.shortened;
    }
    if (!take_copies(launch->context)) {
        /* The blocks that we hold may be of the wrong sizes. */
        sb_scratch_release(launch->context);
        if (!take_copies(launch->context))
            return "the device had too little free memory for a copy of what it could write";
    }
    return sb_recorder_summarize_before(launch->context, launch->stream, &watch.areas, false)
               ? NULL
               : "the device had failed before";
}

void sb_record_before(const SbTracedLaunch *launch)
{
    watch.arguments.count = watch.reaches.count = watch.areas.count = 0;
    /* It runs, and is logged, as a part of its graph. */
    if (launch->captured)
        return;
    watch.frame = (SbLaunchFrame){.kernel = launch->kernel->id, .range = sb_nvtx_range(), .shape = launch->shape};
    watch.unobserved = sb_serialize_stream(launch->context, launch->stream, &watch.frame.stream);
    if (launch->untouchable) {
        sb_serialize_all(launch->context);
        watch.unobserved = launch->unsafe;
    }
    const SbTracedArguments *arguments = sb_launch_arguments(launch);
    SB_EACH (digest, &arguments->digests)
        *SB_PUSH(&watch.arguments) = *digest;
    if (!watch.unobserved && launch->marking == SB_MARKED_OUTSIDE)
        watch.unobserved = SB_OUTSIDE_REGIONS;
    if (!watch.unobserved)
        watch.unobserved = launch->kernel->wanted ? summarize_before(launch, arguments) : "--kernel left it out";
}

void sb_record_after(const SbTracedLaunch *launch, CUresult result)
{
    if (launch->captured)
        return;
    bool summarized_before = !watch.unobserved;
    if (summarized_before && (result != CUDA_SUCCESS || sb_gate_bypassed() ||
                              !sb_recorder_summarize_after(launch->context, launch->stream, &watch.areas))) {
        sb_recorder_abandon(launch->context, launch->stream);
        sb_serialize_all(launch->context);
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
