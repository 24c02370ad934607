#include "program/injected/record/recorder.h"

#include <stdlib.h>
#include <unistd.h>

#include "model/mix.h"
#include "program/injected/program/allocations.h"
#include "program/injected/record/write_extent.h"

enum { RING_SIZE = 1 << 16, WORD = 4 };

/* In pinned memory. */
typedef struct {
    volatile uint64_t published; /* how many summaries have been sent, ever */
    SbSummary summaries[RING_SIZE];
} Ring;

typedef struct SbRecorder {
    SbPinned ring;
    CUdeviceptr summaries; /* SB_MOST_AREAS of them, and then the tickets */
    uint64_t sent, taken;
} Recorder;

typedef struct Pending {
    struct Pending *next;
    SbContext *context;
    uint64_t first_summary, end_summary;
    SbFrame frame[]; /* and what follows it */
} Pending;

static Pending *oldest, **after_newest = &oldest;
static size_t pending_launches;

static const size_t SUMMARIES_SIZE = (SB_MOST_AREAS + 1) * sizeof(SbSummary);

bool sb_recorder_start(SbContext *context)
{
    if (!context->recorder)
        context->recorder = sb_zeroed(1, sizeof(Recorder));
    Recorder *recorder = context->recorder;
    return recorder->summaries ||
           (sb_pinned_fit(&recorder->ring, sizeof(Ring)) && SB_MUST(cuMemAlloc, &recorder->summaries, SUMMARIES_SIZE) &&
            SB_MUST(cuMemsetD8Async, recorder->summaries, 0, SUMMARIES_SIZE, context->stream) &&
            SB_MUST(cuStreamSynchronize, context->stream));
}

/* A few intervals that cover all allocations: they are split at the widest gaps. */
static void find_windows(SbAddressWindow *windows)
{
    const SbRanges *ranges = sb_allocations();
    size_t count = 0;
    SbAddressWindow found[SB_ADDRESS_WINDOWS + 1] = {0};
    SB_EACH (range, ranges) {
        found[count++] = (SbAddressWindow){range->start, range->end - range->start + 1};
        if (count <= SB_ADDRESS_WINDOWS)
            continue;
        size_t nearest = 1;
        uint64_t least = UINT64_MAX;
        for (size_t i = 1; i < count; i++) {
            uint64_t gap = found[i].start + 1 - found[i - 1].start - found[i - 1].size;
            nearest = gap < least ? i : nearest;
            least = SB_MIN(gap, least);
        }
        found[nearest - 1].size = found[nearest].start + found[nearest].size - found[nearest - 1].start;
        memmove(found + nearest, found + nearest + 1, (--count - nearest) * sizeof *found);
    }
    memcpy(windows, found, SB_ADDRESS_WINDOWS * sizeof *found);
}

/* The summaries of one launch lie side by side, so the ring's last places may be passed over. */
static bool reserve_summaries(Recorder *recorder, size_t count)
{
    if (recorder->sent % RING_SIZE + count > RING_SIZE)
        recorder->sent = sb_round_up(recorder->sent, RING_SIZE);
    if (oldest && recorder->sent + count - recorder->taken > RING_SIZE && !sb_recorder_drain(true))
        return false;
    if (!oldest)
        recorder->taken = recorder->sent;
    return true;
}

/* Each block ends in fences and atomics, so there are only enough to keep the device evenly busy. Returns how many. */
static uint64_t assign_blocks(SbSummaryArguments *arguments, const SbSummarizedArea *areas, int sm_count)
{
    enum { BLOCKS_PER_SM = 16 };
    uint64_t total = 0, blocks = 0;
    for (size_t i = 0; i < arguments->area_count; i++)
        total += areas[i].size;
    arguments->block_size = sb_round_up(total / BLOCKS_PER_SM / sm_count + 1, SB_SUMMARY_STRIDE);
    for (size_t i = 0; i < arguments->area_count; i++) {
        blocks +=
            sb_round_up(areas[i].address % SB_VECTOR + areas[i].size, arguments->block_size) / arguments->block_size;
        arguments->areas[i] = areas[i];
        arguments->areas[i].end_block = blocks;
    }
    return blocks;
}

static bool summarize(SbContext *context, CUfunction kernel, CUstream stream, const SbAreas *areas, bool last)
{
    static SbSummaryArguments arguments;
    static uint64_t windows_version;
    if (windows_version != sb_allocations_version())
        find_windows(arguments.windows);
    windows_version = sb_allocations_version();

    Recorder *recorder = context->recorder;
    if (last && !reserve_summaries(recorder, areas->count))
        return false;
    arguments.tickets = recorder->summaries + SB_MOST_AREAS * sizeof(SbSummary);
    arguments.published = recorder->ring.device + offsetof(Ring, published);
    for (size_t first = 0; first < areas->count; first += arguments.area_count) {
        arguments.area_count = SB_MIN(areas->count - first, SB_MOST_SUMMARIZED);
        arguments.summaries = recorder->summaries + first * sizeof(SbSummary);
        arguments.destination =
            last ? recorder->ring.device + offsetof(Ring, summaries) + recorder->sent % RING_SIZE * sizeof(SbSummary)
                 : 0;
        arguments.serial = recorder->sent + arguments.area_count;
        uint64_t blocks = assign_blocks(&arguments, areas->items + first, context->sm_count);
        if (!sb_context_launch(kernel, stream, blocks, SB_SUMMARY_THREADS, &arguments))
            return false;
        recorder->sent += last ? arguments.area_count : 0;
    }
    return true;
}

bool sb_recorder_summarize_before(SbContext *context, CUstream stream, const SbAreas *areas, bool last)
{
    return summarize(context, context->summarize_before, stream, areas, last);
}

bool sb_recorder_summarize_after(SbContext *context, CUstream stream, const SbAreas *areas)
{
    return summarize(context, context->summarize_after, stream, areas, true);
}

void sb_recorder_abandon(SbContext *context, CUstream stream)
{
    sb_cuda.cuMemsetD8Async(context->recorder->summaries, 0, SUMMARIES_SIZE, stream);
}

static void *queue(SbContext *context, size_t size, size_t summary_count)
{
    Pending *pending = sb_zeroed(1, sizeof *pending + size);
    uint64_t end = summary_count ? context->recorder->sent : 0;
    *pending = (Pending){.context = context, .first_summary = end - summary_count, .end_summary = end};
    *after_newest = pending;
    after_newest = &pending->next;
    return pending->frame;
}

void sb_recorder_queue_launch(SbContext *context, const SbLaunchFrame *frame, const SbArgumentDigest *arguments,
                              const SbReach *reaches)
{
    size_t arguments_size = frame->argument_count * sizeof *arguments,
           reaches_size = frame->reach_count * sizeof *reaches;
    SbLaunchFrame *copy = queue(context, sizeof *frame + arguments_size + reaches_size, frame->reach_count);
    *copy = *frame;
    copy->frame.kind = SB_FRAME_LAUNCH;
    sb_log_mark_unfinished(++pending_launches > 0);
    if (arguments_size)
        memcpy(copy + 1, arguments, arguments_size);
    if (reaches_size)
        memcpy((char *)(copy + 1) + arguments_size, reaches, reaches_size);
}

void sb_recorder_queue_copy(SbContext *context, SbCopyFrame frame, bool summarized)
{
    frame.frame.kind = SB_FRAME_COPY;
    *(SbCopyFrame *)queue(context, sizeof frame, summarized) = frame;
}

static SbWrite write_of(const SbReach *reach, uint32_t index, const uint64_t *fields)
{
    uint64_t lead = reach->address % SB_VECTOR, last = fields[SB_SUMMARY_LAST_AFTER];
    uint64_t first_byte = ((~fields[SB_SUMMARY_NOT_FIRST] >> 32) - 1) * WORD, end_byte = (last >> 32) * WORD;
    return (SbWrite){
        .reach = index,
        .addresses = fields[SB_SUMMARY_ADDRESSES] > 0,
        .first = SB_MAX(first_byte, lead) - lead,
        .last = SB_MIN(end_byte - lead, reach->size) - 1,
        .last_before = (uint32_t)fields[SB_SUMMARY_LAST_BEFORE],
        .last_after = (uint32_t)last,
        .words = fields[SB_SUMMARY_WORDS],
        .tiles_before = fields[SB_SUMMARY_TILES_BEFORE],
        .tiles_after = fields[SB_SUMMARY_TILES_AFTER],
        .inner_values = fields[SB_SUMMARY_VALUES] - ((uint32_t)last ? sb_hash_word(last) : 0),
        .plain_values = fields[SB_SUMMARY_PLAIN_VALUES],
        .plain_places = fields[SB_SUMMARY_PLAIN_PLACES],
    };
}

/* Memory that no pointer leads to is listed only if it changed. */
static void write_launch(const SbLaunchFrame *queued, const SbSummary *summaries)
{
    size_t head_size = sizeof *queued + queued->argument_count * sizeof(SbArgumentDigest);
    const SbReach *candidates = (const SbReach *)((const char *)queued + head_size);
    static SbWrite writes[SB_MOST_AREAS];
    SbLaunchFrame *frame = sb_log_reserve(head_size + queued->reach_count * (sizeof(SbReach) + sizeof(SbWrite)));
    memcpy(frame, queued, head_size);
    SbReach *reaches = (SbReach *)((char *)frame + head_size);
    frame->reach_count = 0;
    for (uint32_t i = 0; i < queued->reach_count; i++) {
        const uint64_t *fields = summaries[i].fields;
        if (fields[SB_SUMMARY_LAST_AFTER] > 0)
            writes[frame->write_count++] = write_of(&candidates[i], frame->reach_count, fields);
        else if (candidates[i].place.argument == SB_NO_ARGUMENT)
            continue;
        reaches[frame->reach_count] = candidates[i];
        reaches[frame->reach_count++].before = fields[SB_SUMMARY_BEFORE];
    }
    for (const SbWrite *write = writes; write < writes + frame->write_count; write++)
        sb_write_extent_learn(frame, &reaches[write->reach], write);
    char *end = mempcpy(reaches + frame->reach_count, writes, frame->write_count * sizeof *writes);
    sb_log_commit(frame, SB_FRAME_LAUNCH, end - (char *)frame);
}

static bool is_ready(const Pending *pending)
{
    if (pending->first_summary == pending->end_summary)
        return true;
    const Ring *ring = pending->context->recorder->ring.host;
    return __atomic_load_n(&ring->published, __ATOMIC_ACQUIRE) >= pending->end_summary;
}

static void write_oldest(void)
{
    Pending *pending = oldest;
    static const SbSummary none;
    const SbSummary *summaries = &none;
    if (pending->first_summary < pending->end_summary) {
        Recorder *recorder = pending->context->recorder;
        summaries = ((const Ring *)recorder->ring.host)->summaries + pending->first_summary % RING_SIZE;
        recorder->taken = pending->end_summary;
    }
    if (pending->frame->kind == SB_FRAME_LAUNCH) {
        write_launch((const SbLaunchFrame *)pending->frame, summaries);
        sb_log_mark_unfinished(--pending_launches > 0);
    } else {
        SbCopyFrame *copy = (SbCopyFrame *)pending->frame;
        copy->digest += summaries->fields[SB_SUMMARY_BEFORE];
        sb_log_add(copy, SB_FRAME_COPY, sizeof *copy);
    }
    oldest = pending->next;
    if (!oldest)
        after_newest = &oldest;
    free(pending);
}

bool sb_recorder_drain(bool wait)
{
    enum { NAP_MICROSECONDS = 50 };
    /* Work that has timed out once is not waited for again. */
    static bool stuck;
    double deadline = 0;
    while (oldest) {
        if (is_ready(oldest)) {
            write_oldest();
            stuck = false;
            deadline = 0;
            continue;
        }
        if (!wait || stuck)
            return false;
        deadline = deadline > 0 ? deadline : sb_monotonic_seconds() + sb_settings.timeout;
        /* The simulator's timeout is long, so after a fault it is not waited out. */
        stuck =
            sb_monotonic_seconds() > deadline ||
            (sb_settings.is_simulated && !SB_TRY(cuStreamSynchronize, oldest->context->stream) && !is_ready(oldest));
        usleep(NAP_MICROSECONDS);
    }
    return true;
}
