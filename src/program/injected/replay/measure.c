#include "program/injected/replay/measure.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/types.h"
#include "gpu/backend/device/arguments.h"
#include "program/injected/replay/element_type.h"
#include "program/injected/scratch.h"

enum { MOST_PAIRS = 1024, WORD = sizeof(uint64_t) };

typedef struct {
    SbRuns *runs;
    const SbContext *context;
    SbOutput output;
    uint64_t start, size; /* the size is up to the last byte that changed */
    CUdeviceptr got, want, tally, varying;
} Bench;

static bool download(const Bench *bench, void *to, CUdeviceptr from, size_t size)
{
    return SB_MUST(cuMemcpyDtoHAsync, to, from, size, bench->context->stream) &&
           SB_MUST(cuStreamSynchronize, bench->context->stream);
}

static bool clear(const Bench *bench, CUdeviceptr address, size_t size)
{
    return SB_MUST(cuMemsetD8Async, address, 0, size, bench->context->stream);
}

static bool is_inside(const Bench *bench, const SbKeptSpan *kept)
{
    return kept->span >= bench->output.first && kept->span < bench->output.end;
}

/* The bytes of a span as it was kept, and as the first run left it. They last until the next call. */
static bool fetch_pair(const Bench *bench, const SbKeptSpan *kept, const uint8_t **got, const uint8_t **want)
{
    static uint8_t bytes[2][SB_CHUNK_SIZE];
    const CUdeviceptr copies[] = {kept->copy, bench->runs->after[kept->span].copy};
    *got = bytes[0];
    *want = bytes[1];
    memset(bytes, 0, sizeof bytes);
    for (int i = 0; i < 2; i++)
        if (copies[i] && !download(bench, bytes[i], copies[i], bench->runs->map.spans[kept->span].size))
            return false;
    return true;
}

static bool extend_size(Bench *bench, const SbKeptSpan *kept)
{
    const uint8_t *got, *want;
    if (!fetch_pair(bench, kept, &got, &want))
        return false;
    SbSpan span = bench->runs->map.spans[kept->span];
    while (span.size > 0 && got[span.size - 1] == want[span.size - 1])
        span.size--;
    bench->size = SB_MAX(bench->size, span.address + span.size - bench->start);
    return true;
}

static bool is_all_kept(const Bench *bench)
{
    for (size_t span = bench->output.first; span < bench->output.end; span++)
        if (bench->runs->after[span].copy == SB_NOT_KEPT)
            return false;
    SB_EACH (run, &bench->runs->runs)
        SB_EACH (kept, run)
            if (is_inside(bench, kept) && kept->copy == SB_NOT_KEPT)
                return false;
    return true;
}

static bool find_size(Bench *bench)
{
    size_t last = bench->output.end - 1;
    bool found = extend_size(bench, &bench->runs->before[last]);
    SB_EACH (run, &bench->runs->runs)
        SB_EACH (kept, run)
            found = found && (kept->span != last || extend_size(bench, kept));
    return found;
}

static size_t sample_pairs(const Bench *bench, SbWordPair *pairs)
{
    enum { MOST_SPANS = 64, MOST_OF_A_SPAN = 128 };
    size_t count = 0, spans = 0;
    const uint8_t *got, *want;
    SB_EACH (run, &bench->runs->runs)
        SB_EACH (kept, run) {
            if (count == MOST_PAIRS || spans == MOST_SPANS || !is_inside(bench, kept) ||
                !fetch_pair(bench, kept, &got, &want))
                continue;
            spans++;
            for (size_t at = 0, end = SB_MIN(count + MOST_OF_A_SPAN, MOST_PAIRS); at < SB_CHUNK_SIZE && count < end;
                 at += WORD) {
                memcpy(&pairs[count].got, got + at, WORD);
                memcpy(&pairs[count].want, want + at, WORD);
                count += pairs[count].got != pairs[count].want;
            }
        }
    return count;
}

static void infer_type(const Bench *bench, SbOutputFrame *frame)
{
    static SbWordPair pairs[MOST_PAIRS];
    const SbPointerArgument *pointer = &bench->output.portion->pointer;
    SbType type;
    frame->typing =
        sb_infer_type((SbTypeEvidence){.signature = pointer->kernel_name,
                                       .argument = pointer->alone ? pointer->place.argument : SB_NO_ARGUMENT,
                                       .pairs = pairs,
                                       .pair_count = sample_pairs(bench, pairs),
                                       .size = bench->size},
                      &type);
    frame->type = type;
}

static void queue_span(const Bench *bench, const SbKeptSpan *kept, CUdeviceptr array)
{
    SbMemoryMap *map = &bench->runs->map;
    SbSpan span = map->spans[kept->span];
    *SB_PUSH(&map->moves) = (SbSpan){array + span.address - bench->start, kept->copy, span.size};
}

static bool lay_out_first_run(const Bench *bench, CUdeviceptr array)
{
    for (size_t span = bench->output.first; span < bench->output.end; span++)
        queue_span(bench, &bench->runs->after[span], array);
    return sb_memory_map_move(&bench->runs->map, NULL);
}

/* `got` holds the first run. With `undo`, it does so again. */
static bool lay_over(const Bench *bench, const SbRun *run, bool undo)
{
    SB_EACH (kept, run)
        if (is_inside(bench, kept))
            queue_span(bench, undo ? &bench->runs->after[kept->span] : kept, bench->got);
    return sb_memory_map_move(&bench->runs->map, NULL);
}

static bool compare(const Bench *bench, const SbComparison *comparison)
{
    enum { BLOCKS_PER_SM = 2 };
    SbContext *context = bench->runs->map.context;
    char name[32];
    snprintf(name, sizeof name, "sb_compare_%s", sb_type_info(comparison->type)->name);
    CUfunction kernel;
    /* It takes the driver a while to compile, so it is loaded only when something has varied. */
    return (context->comparing_module || SB_MUST(cuModuleLoadData, &context->comparing_module, sb_device_ptx)) &&
           SB_MUST(cuModuleGetFunction, &kernel, context->comparing_module, name) &&
           sb_context_launch(kernel, context->stream, SB_MIN(BLOCKS_PER_SM * context->sm_count, SB_TALLY_PARTS),
                             SB_COMPARE_THREADS, comparison);
}

static bool collect(const Bench *bench, SbTotals *totals)
{
    static SbTally tally;
    if (!download(bench, &tally, bench->tally, sizeof tally))
        return false;
    sb_totals_add(totals, &tally, 1);
    return clear(bench, bench->tally, sizeof tally);
}

/* The arrays' ends are not known, so the input is taken to be what the other pointers could reach, within what the
 * threads could plausibly read. */
static double guess_input_count(const Bench *bench, const SbTracedLaunch *launch, const SbOutputFrame *frame)
{
    enum { MOST_PER_THREAD = 256, GRAPH_THREADS = 1 << 20, LEAST_WIDE_FAN_IN = 1024 };
    double threads = 1, reach = 0;
    for (int axis = 0; axis < 3; axis++)
        threads *= (double)launch->shape.grid[axis] * launch->shape.block[axis];
    SB_EACH (portion, &bench->runs->map.portions)
        if (portion != bench->output.portion && portion->pointer.place.argument != SB_NO_ARGUMENT)
            reach = fmax(reach, (double)(portion->end - portion->start) / sb_type_info(frame->type)->size);
    double count = fmax(threads, fmin(reach, MOST_PER_THREAD * (threads > 0 ? threads : GRAPH_THREADS)));
    /* A scatter may send most of its input to a few elements. The wide types can spare the precision to allow for it.
     */
    return fmax(count, sb_width(frame->type) > 16 ? LEAST_WIDE_FAN_IN * (double)frame->count : 0);
}

static bool choose_tolerance(const Bench *bench, const SbTracedLaunch *launch, SbOutputFrame *frame)
{
    static SbTotals census;
    frame->tolerance = (SbDerivedTolerance){.basis = "exact"};
    if (!sb_type_is_float(frame->type))
        return true;
    census = (SbTotals){0};
    SbComparison comparison = {
        .type = frame->type, .count = frame->count, .tally = bench->tally, .got_count = 1, .got = {bench->want}};
    if (!compare(bench, &comparison) || !collect(bench, &census))
        return false;
    frame->nans = census.sums.nans;
    frame->infinities = census.sums.infinities;
    frame->negative_zeros = census.sums.zero_signs;
    SbToleranceFacts facts = {
        .type = frame->type,
        .output_count = (double)frame->count,
        .input_counts = {guess_input_count(bench, launch, frame)},
        .repeat = 1,
        .input_rms = HUGE_VAL, /* so that the terms may cancel as much as the formula ever allows */
        .bins = census.bins[SB_ABSOLUTE],
        .most = census.sums.most[SB_ABSOLUTE],
    };
    frame->tolerance =
        sb_settings.has_tolerance ? (SbDerivedTolerance){sb_settings.tolerance, "stated"} : sb_tolerance_derive(facts);
    return true;
}

static bool compare_runs(const Bench *bench, SbOutputFrame *frame)
{
    SbComparison comparison = {.type = frame->type,
                               .count = frame->count,
                               .tolerance = frame->tolerance.tolerance,
                               .want = bench->want,
                               .tally = bench->tally,
                               .varying = bench->varying,
                               .got_count = 1,
                               .got = {bench->got}};
    SB_EACH (run, &bench->runs->runs) {
        comparison.run[0] = run - bench->runs->runs.items;
        if (run->count > 0 &&
            !(lay_over(bench, run, false) && compare(bench, &comparison) && lay_over(bench, run, true)))
            return false;
    }
    return collect(bench, &frame->totals);
}

static bool set_up(Bench *bench, uint64_t varying_size)
{
    SbMemoryMap *map = &bench->runs->map;
    SbSpan last = map->spans[bench->output.end - 1];
    uint64_t padded = last.address + last.size - bench->start + 2 * WORD;
    CUdeviceptr *arrays[] = {&bench->got, &bench->want, &bench->tally, &bench->varying};
    const uint64_t sizes[] = {padded, padded, sizeof(SbTally), varying_size};
    for (size_t i = 0; i < SB_LENGTH(arrays); i++) {
        *arrays[i] = sb_scratch_take(map->context, sizes[i]);
        if (!*arrays[i] || !clear(bench, *arrays[i], sizes[i]))
            return false;
    }
    return lay_out_first_run(bench, bench->want) && lay_out_first_run(bench, bench->got);
}

uint64_t *sb_output_measure(SbRuns *runs, const SbTracedLaunch *launch, SbOutput output, SbOutputFrame *frame)
{
    Bench bench = {runs, launch->context, output, .start = runs->map.spans[output.first].address};
    if (is_all_kept(&bench) && find_size(&bench)) {
        infer_type(&bench, frame);
        unsigned element_size = sb_type_info(frame->type)->size;
        frame->count = sb_round_up(bench.size, element_size) / element_size;
        uint64_t varying_size = sb_round_up(frame->count, 64) / 8, *varying = sb_zeroed(varying_size, 1);
        if (set_up(&bench, varying_size) && choose_tolerance(&bench, launch, frame) && compare_runs(&bench, frame) &&
            download(&bench, varying, bench.varying, varying_size))
            return varying;
        free(varying);
    }
    frame->type = SB_U8;
    frame->typing = SB_TYPED_NOT;
    frame->count = 0;
    return NULL;
}
