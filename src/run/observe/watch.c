#include "run/observe/watch.h"

#include "model/sample.h"
#include "run/observe/tolerance.h"

SbWatch sb_watch(SbObserver *observer, SbStandard *standard, bool meets_want)
{
    const SbBuffer *buffer = &observer->cell->buffers[standard->buffer];
    return (SbWatch){
        .observer = observer,
        .standard = standard,
        .meets_want = meets_want && standard->want && standard->want->count == buffer->output_count,
        .buffer = buffer,
        .frequencies = sb_frequencies_new(),
    };
}

void sb_watch_clear(SbWatch *watch)
{
    sb_account_clear(&watch->between_runs);
    sb_account_clear(&watch->against_want);
    g_clear_pointer(&watch->first, sb_snapshot_unref);
    g_clear_pointer(&watch->worst, sb_snapshot_unref);
    g_clear_pointer(&watch->frequencies, g_hash_table_unref);
}

static bool keep_first(SbWatch *watch, GError **error)
{
    SbObserver *observer = watch->observer;
    SbStandard *standard = watch->standard;
    bool known =
        standard->want && sb_digest_equal(standard->want->digest, sb_observer_digest(observer, 0, standard->buffer));
    watch->first = known ? sb_snapshot_ref(standard->want) : sb_snapshot_take(observer, 0, standard->buffer, error);
    if (!watch->first)
        return false;
    if (!standard->want)
        standard->want = sb_snapshot_ref(watch->first);
    if (!standard->tolerance.output &&
        !sb_tolerance_choose(observer->cell, watch->buffer, standard->want, &standard->tolerance, error))
        return false;
    watch->between_runs = sb_account(observer, watch->buffer, standard->tolerance.tolerance, watch->first);
    watch->between_runs.maps_varying = true;
    watch->against_want = sb_account(observer, watch->buffer, standard->tolerance.tolerance, standard->want);
    return true;
}

static bool needs_second_account(const SbWatch *watch)
{
    return watch->meets_want && watch->first != watch->standard->want;
}

static bool flush(SbWatch *watch, GError **error)
{
    return sb_account_flush(&watch->between_runs, error) && sb_account_flush(&watch->against_want, error);
}

static bool add_differing(SbWatch *watch, uint32_t slot, uint64_t run, GError **error)
{
    g_autoptr(SbSnapshot) sorted = NULL;
    if (watch->buffer->any_order) {
        sorted = sb_snapshot_take(watch->observer, slot, watch->standard->buffer, error);
        if (!sorted)
            return false;
    }
    SbAddress got = sorted ? sorted->address : sb_observer_output(watch->observer, slot, watch->standard->buffer);
    return sb_account_add(&watch->between_runs, got, run, error) &&
           (!needs_second_account(watch) || sb_account_add(&watch->against_want, got, run, error)) &&
           (!sorted || flush(watch, error));
}

static bool read_sums(SbWatch *watch, SbSums *sums, GError **error)
{
    g_autofree SbTotals *totals = g_new0(SbTotals, 1);
    bool read = sb_account_read(&watch->between_runs, 1, totals, error);
    *sums = totals->sums;
    return read;
}

bool sb_watch_is_far(SbWatch *watch, bool *far, GError **error)
{
    SbSums sums;
    bool read = read_sums(watch, &sums, error);
    *far = sums.outside > 0;
    return read;
}

/* A run on a GPU cannot be made again, so the worst has to be caught while it is still there. */
static bool keep_worst(SbWatch *watch, SbBatch batch, GError **error)
{
    SbSums sums;
    if (!read_sums(watch, &sums, error))
        return false;
    if (sums.differing == 0 || sums.worst.run < batch.first)
        return true;
    g_clear_pointer(&watch->worst, sb_snapshot_unref);
    watch->worst = sb_snapshot_take(watch->observer, sums.worst.run - batch.first, watch->standard->buffer, error);
    return watch->worst;
}

bool sb_watch_batch(SbWatch *watch, SbBatch batch, GError **error)
{
    if (!watch->first && !keep_first(watch, error))
        return false;
    for (uint32_t slot = 0; slot < batch.count; slot++) {
        SbDigest digest = sb_observer_digest(watch->observer, slot, watch->standard->buffer);
        sb_frequencies_add(watch->frequencies, digest, batch.first + slot);
        watch->runs++;
        if (sb_digest_equal(digest, watch->first->digest))
            watch->runs_like_first++;
        else if (!add_differing(watch, slot, batch.first + slot, error))
            return false;
    }
    return flush(watch, error) && (!watch->observer->job->method.keeps_worst || keep_worst(watch, batch, error));
}

static bool take_census(const SbWatch *watch, SbOutputResult *record, GError **error)
{
    if (!sb_type_is_float(watch->buffer->type))
        return true;
    g_autofree SbTotals *census = g_new0(SbTotals, 1);
    if (!sb_compare_snapshots(watch->buffer, (SbTolerance){0}, watch->first, NULL, 1, census, error))
        return false;
    record->nans = census->sums.nans;
    record->infinities = census->sums.infinities;
    record->negative_zeros = census->sums.zero_signs;
    return true;
}

static bool take_sample(const SbWatch *watch, SbOutputResult *record, GError **error)
{
    const SbObserver *observer = watch->observer;
    SbSampling sampling = sb_sampling(record->type, record->count);
    size_t element = sb_type_info(record->type)->size, size = sampling.length * element;
    unsigned char sample[SB_LARGEST_SAMPLE];
    for (uint64_t i = 0; i < sampling.stretches; i++)
        if (!observer->memory->download(
                observer->runner->state, sample + i * size,
                watch->first->address + sb_sample_index(sampling, i * sampling.length) * element, size, error))
            return false;
    record->sample = sb_pool_own(observer->pool, g_base64_encode(sample, sampling.stretches * size), g_free);
    return true;
}

static bool finish_against_want(SbWatch *watch, SbOutputResult *record, GError **error)
{
    const SbStandard *standard = watch->standard;
    g_autofree SbTotals *totals = g_new0(SbTotals, 1);
    SbAccount *others = needs_second_account(watch) ? &watch->against_want : &watch->between_runs;
    if (!sb_compare_snapshots(watch->buffer, standard->tolerance.tolerance, watch->first, standard->want,
                              watch->runs_like_first, totals, error) ||
        !sb_account_read(others, 1, totals, error))
        return false;
    SbErrors *errors = sb_totals_errors(watch->observer->pool, totals, watch->buffer, watch->runs);
    if (standard->is_reference)
        record->against_reference = errors;
    else if (errors->differing)
        record->against_first_cell = errors;
    return true;
}

bool sb_watch_finish(SbWatch *watch, SbOutputResult *record, GError **error)
{
    SbPool *pool = watch->observer->pool;
    *record = (SbOutputResult){
        .name = sb_pool_strdup(pool, watch->buffer->name),
        .type = watch->buffer->type,
        .count = watch->buffer->output_count,
        .spread = sb_frequencies_spread(pool, watch->frequencies),
    };
    if (record->spread.distinct > 1) {
        g_autofree SbTotals *totals = g_new0(SbTotals, 1);
        if (!sb_account_read(&watch->between_runs, 1, totals, error) ||
            !sb_account_varying(&watch->between_runs, &record->varying, error))
            return false;
        record->between_runs = sb_totals_errors(pool, totals, watch->buffer, watch->runs - 1);
    }
    return take_census(watch, record, error) && take_sample(watch, record, error) &&
           (!watch->meets_want || finish_against_want(watch, record, error));
}
