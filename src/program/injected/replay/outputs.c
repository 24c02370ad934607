#include "program/injected/replay/outputs.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/types.h"
#include "program/injected/program/nvtx.h"
#include "program/injected/replay/measure.h"
#include "program/injected/replay/workspaces.h"

enum { CHANGED = 1, VARIED = 2 };

bool sb_runs_varied(const SbRuns *runs)
{
    SB_EACH (run, &runs->runs)
        if (run->count > 0)
            return true;
    return false;
}

/* For each own span. The caller frees them. */
static uint8_t *mark_spans(const SbRuns *runs)
{
    uint8_t *marks = sb_zeroed(runs->map.own_count, 1);
    for (size_t i = 0; i < runs->map.own_count; i++)
        marks[i] = runs->before[i].hash != runs->after[i].hash ? CHANGED : 0;
    SB_EACH (run, &runs->runs)
        SB_EACH (kept, run)
            marks[kept->span] = CHANGED | VARIED;
    return marks;
}

/* Of each run, over the spans from `first` up to `end`: all of them, or only the marked. */
static void digest_runs(const SbRuns *runs, const uint8_t *marks, size_t first, size_t end, SbDigest *digests)
{
    uint64_t *hashes = sb_zeroed(end - first, sizeof *hashes);
    for (size_t i = 0; i < runs->runs.count; i++) {
        const SbRun *run = &runs->runs.items[i];
        if (i > 0 && run->count == 0) {
            digests[i] = digests[0];
            continue;
        }
        size_t count = 0, next = 0;
        for (size_t span = first; span < end; span++) {
            while (next < run->count && run->items[next].span < span)
                next++;
            bool own = next < run->count && run->items[next].span == span;
            if (!marks || marks[span])
                hashes[count++] = own ? run->items[next].hash : runs->after[span].hash;
        }
        digests[i] = sb_hashes_combine(hashes, count);
    }
    free(hashes);
}

static SbTextId name_of(const SbSegment *segment, uint64_t offset)
{
    if (segment->pointer.place.argument != SB_NO_ARGUMENT)
        return segment->pointer.place.node ? sb_log_text(segment->pointer.kernel_name) : 0;
    if (segment->variable)
        return sb_log_text(segment->variable);
    char name[64];
    snprintf(name, sizeof name, offset ? "allocation%u+%" PRIu64 : "allocation%u", segment->serial, offset);
    return sb_log_text(name);
}

static void log_output(SbRuns *runs, const SbTracedLaunch *launch, SbOutput output, bool watches)
{
    static SbOutputFrame head;
    const SbSegment *segment = output.segment;
    head = (SbOutputFrame){
        .place = segment->pointer.place,
        .name = name_of(segment, runs->map.spans[output.first].address - segment->start),
        .runs = runs->runs.count,
    };
    uint64_t *varying = sb_output_measure(runs, launch, output, &head);
    uint64_t start = runs->map.spans[output.first].address;
    if (watches && head.count > 0)
        sb_workspaces_watch(start, start + head.count * sb_type_info(head.type)->size,
                            sb_log_add(&(SbWorkspaceFrame){0}, SB_FRAME_WORKSPACE, sizeof(SbWorkspaceFrame)));
    size_t digests_size = head.runs * sizeof(SbDigest), varying_size = sb_round_up(head.count, 64) / 8;
    size_t size = sizeof head + digests_size + varying_size;
    SbOutputFrame *frame = sb_log_reserve(size);
    *frame = head;
    digest_runs(runs, NULL, output.first, output.end, (SbDigest *)(frame + 1));
    if (varying)
        memcpy((char *)(frame + 1) + digests_size, varying, varying_size);
    sb_log_commit(frame, SB_FRAME_OUTPUT, size);
    free(varying);
}

static void log_segment(SbRuns *runs, const SbTracedLaunch *launch, const uint8_t *marks, size_t index, bool watches)
{
    const SbMemoryMap *map = &runs->map;
    SbOutput output = {&map->segments.items[index], map->first_spans[index], map->first_spans[index + 1]};
    if (!memchr(marks + output.first, CHANGED | VARIED, output.end - output.first)) {
        if (watches && memchr(marks + output.first, CHANGED, output.end - output.first))
            sb_workspaces_watch(output.segment->start, output.segment->end, NULL);
        return;
    }
    while (!marks[output.end - 1])
        output.end--;
    /* Where no pointer says that an array starts, the allocation may hold many. */
    while (output.segment->pointer.place.argument == SB_NO_ARGUMENT && !output.segment->variable &&
           !marks[output.first])
        output.first++;
    log_output(runs, launch, output, watches);
}

static SbReplayFrame frame_of(const SbRuns *runs, const SbTracedLaunch *launch)
{
    return (SbReplayFrame){
        .kernel = launch->kernel->id,
        .range = sb_nvtx_range(),
        .device = sb_log_text(launch->context->device_name),
        .arch = launch->context->arch,
        .shape = launch->shape,
        .runs = runs->runs.count,
        .launch = launch->number,
    };
}

void sb_fault_log(const SbRuns *runs, const SbTracedLaunch *launch, CUresult fault)
{
    SbFaultFrame frame = {frame_of(runs, launch), sb_log_text(sb_cuda_message(fault)), fault == CUDA_ERROR_ASSERT};
    sb_log_add(&frame, SB_FRAME_FAULT, sizeof frame);
}

void sb_outputs_log(SbRuns *runs, const SbTracedLaunch *launch, bool is_programs_kernel)
{
    SbReplayFrame frame = frame_of(runs, launch);
    bool watches = is_programs_kernel && sb_runs_varied(runs);
    const SbMemoryMap *map = &runs->map;
    uint8_t *marks = mark_spans(runs);
    for (size_t i = 0; i < map->segments.count; i++)
        log_segment(runs, launch, marks, i, watches);
    for (size_t i = 0; i < map->own_count; i++)
        frame.size += marks[i] ? map->spans[i].size : 0;

    size_t size = sizeof frame + frame.runs * sizeof(SbDigest);
    SbReplayFrame *logged = sb_log_reserve(size);
    *logged = frame;
    digest_runs(runs, marks, 0, map->own_count, (SbDigest *)(logged + 1));
    sb_log_commit(logged, SB_FRAME_REPLAY, size);
    free(marks);
}
