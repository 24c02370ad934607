#include "run/observe/tracker.h"

#include "model/sample.h"
#include "run/observe/tolerance.h"

SbOutputTracker sb_tracker(SbObserver *observer, SbExpectation *expectation, bool compares_with_want)
{
    const SbBuffer *buffer = &observer->cell->buffers[expectation->buffer];
    return (SbOutputTracker){
        .observer = observer,
        .expectation = expectation,
        .compares_with_want =
            compares_with_want && expectation->want && expectation->want->count == buffer->output_count,
        .buffer = buffer,
        .frequencies = sb_frequencies_new(),
    };
}

void sb_tracker_clear(SbOutputTracker *tracker)
{
    sb_accumulator_clear(&tracker->between_runs);
    sb_accumulator_clear(&tracker->against_want);
    g_clear_pointer(&tracker->first, sb_snapshot_unref);
    g_clear_pointer(&tracker->worst, sb_snapshot_unref);
    g_clear_pointer(&tracker->frequencies, g_hash_table_unref);
}

static bool keep_first(SbOutputTracker *tracker, GError **error)
{
    SbObserver *observer = tracker->observer;
    SbExpectation *expectation = tracker->expectation;
    bool known = expectation->want &&
                 sb_digest_equal(expectation->want->digest, sb_observer_digest(observer, 0, expectation->buffer));
    tracker->first =
        known ? sb_snapshot_ref(expectation->want) : sb_snapshot_take(observer, 0, expectation->buffer, error);
    if (!tracker->first)
        return false;
    if (!expectation->want)
        expectation->want = sb_snapshot_ref(tracker->first);
    if (!expectation->tolerance.output &&
        !sb_tolerance_choose(observer->cell, tracker->buffer, expectation->want, &expectation->tolerance, error))
        return false;
    tracker->between_runs = sb_accumulator(observer, tracker->buffer, expectation->tolerance.tolerance, tracker->first);
    tracker->between_runs.maps_varying = true;
    tracker->against_want =
        sb_accumulator(observer, tracker->buffer, expectation->tolerance.tolerance, expectation->want);
    return true;
}

static bool needs_second_accumulator(const SbOutputTracker *tracker)
{
    return tracker->compares_with_want && tracker->first != tracker->expectation->want;
}

static bool flush(SbOutputTracker *tracker, GError **error)
{
    return sb_accumulator_flush(&tracker->between_runs, error) && sb_accumulator_flush(&tracker->against_want, error);
}

static bool add_differing(SbOutputTracker *tracker, uint32_t slot, uint64_t run, GError **error)
{
    g_autoptr(SbSnapshot) sorted = NULL;
    if (tracker->buffer->any_order) {
        sorted = sb_snapshot_take(tracker->observer, slot, tracker->expectation->buffer, error);
        if (!sorted)
            return false;
    }
    SbAddress got =
        sorted ? sorted->address : sb_observer_output(tracker->observer, slot, tracker->expectation->buffer);
    return sb_accumulator_add(&tracker->between_runs, got, run, error) &&
           (!needs_second_accumulator(tracker) || sb_accumulator_add(&tracker->against_want, got, run, error)) &&
           (!sorted || flush(tracker, error));
}

static bool read_sums(SbOutputTracker *tracker, SbSums *sums, GError **error)
{
    g_autofree SbTotals *totals = g_new0(SbTotals, 1);
    bool read = sb_accumulator_read(&tracker->between_runs, 1, totals, error);
    *sums = totals->sums;
    return read;
}

bool sb_tracker_is_far(SbOutputTracker *tracker, bool *far, GError **error)
{
    SbSums sums;
    bool read = read_sums(tracker, &sums, error);
    *far = sums.outside > 0;
    return read;
}

/* A run on a GPU cannot be made again, so the worst has to be caught while it is still there. */
static bool keep_worst(SbOutputTracker *tracker, SbBatch batch, GError **error)
{
    SbSums sums;
    if (!read_sums(tracker, &sums, error))
        return false;
    if (sums.differing == 0 || sums.worst.run < batch.first)
        return true;
    g_clear_pointer(&tracker->worst, sb_snapshot_unref);
    tracker->worst =
        sb_snapshot_take(tracker->observer, sums.worst.run - batch.first, tracker->expectation->buffer, error);
    return tracker->worst;
}

bool sb_tracker_batch(SbOutputTracker *tracker, SbBatch batch, GError **error)
{
    if (!tracker->first && !keep_first(tracker, error))
        return false;
    for (uint32_t slot = 0; slot < batch.count; slot++) {
        SbDigest digest = sb_observer_digest(tracker->observer, slot, tracker->expectation->buffer);
        sb_frequencies_add(tracker->frequencies, digest, batch.first + slot);
        tracker->runs++;
        if (sb_digest_equal(digest, tracker->first->digest))
            tracker->runs_like_first++;
        else if (!add_differing(tracker, slot, batch.first + slot, error))
            return false;
    }
    return flush(tracker, error) && (!tracker->observer->job->method.keeps_worst || keep_worst(tracker, batch, error));
}

static bool count_values(const SbOutputTracker *tracker, SbOutputResult *result, GError **error)
{
    if (!sb_type_is_float(tracker->buffer->type))
        return true;
    g_autofree SbTotals *counts = g_new0(SbTotals, 1);
    if (!sb_compare_snapshots(tracker->buffer, (SbTolerance){0}, tracker->first, NULL, 1, counts, error))
        return false;
    result->nans = counts->sums.nans;
    result->infinities = counts->sums.infinities;
    result->negative_zeros = counts->sums.zero_signs;
    return true;
}

static bool take_sample(const SbOutputTracker *tracker, SbOutputResult *result, GError **error)
{
    const SbObserver *observer = tracker->observer;
    SbSampling sampling = sb_sampling(result->type, result->count);
    size_t element = sb_type_info(result->type)->size, size = sampling.length * element;
    unsigned char sample[SB_LARGEST_SAMPLE];
    for (uint64_t i = 0; i < sampling.stretches; i++)
        if (!observer->memory->download(
                observer->runner->state, sample + i * size,
                tracker->first->address + sb_sample_index(sampling, i * sampling.length) * element, size, error))
            return false;
    result->sample = sb_pool_own(observer->pool, g_base64_encode(sample, sampling.stretches * size), g_free);
    return true;
}

static bool finish_against_want(SbOutputTracker *tracker, SbOutputResult *result, GError **error)
{
    const SbExpectation *expectation = tracker->expectation;
    g_autofree SbTotals *totals = g_new0(SbTotals, 1);
    SbAccumulator *others = needs_second_accumulator(tracker) ? &tracker->against_want : &tracker->between_runs;
    if (!sb_compare_snapshots(tracker->buffer, expectation->tolerance.tolerance, tracker->first, expectation->want,
                              tracker->runs_like_first, totals, error) ||
        !sb_accumulator_read(others, 1, totals, error))
        return false;
    SbErrors *errors = sb_totals_errors(tracker->observer->pool, totals, tracker->buffer, tracker->runs);
    if (expectation->is_reference)
        result->against_reference = errors;
    else if (errors->differing)
        result->against_first_cell = errors;
    return true;
}

bool sb_tracker_finish(SbOutputTracker *tracker, SbOutputResult *result, GError **error)
{
    SbPool *pool = tracker->observer->pool;
    *result = (SbOutputResult){
        .name = sb_pool_strdup(pool, tracker->buffer->name),
        .type = tracker->buffer->type,
        .count = tracker->buffer->output_count,
        .offset = tracker->buffer->output_offset,
        .spread = sb_frequencies_spread(pool, tracker->frequencies),
    };
    if (result->spread.distinct > 1) {
        g_autofree SbTotals *totals = g_new0(SbTotals, 1);
        if (!sb_accumulator_read(&tracker->between_runs, 1, totals, error) ||
            !sb_accumulator_varying(&tracker->between_runs, &result->varying, error))
            return false;
        result->between_runs = sb_totals_errors(pool, totals, tracker->buffer, tracker->runs - 1);
    }
    return count_values(tracker, result, error) && take_sample(tracker, result, error) &&
           (!tracker->compares_with_want || finish_against_want(tracker, result, error));
}
