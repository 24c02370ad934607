#include "run/observe/accumulator.h"

SbAccumulator sb_accumulator(const SbObserver *observer, const SbBuffer *buffer, SbTolerance tolerance,
                             const SbSnapshot *want)
{
    return (SbAccumulator){
        .observer = observer,
        .comparison = {.type = buffer->type,
                       .count = buffer->output_count,
                       .tolerance = tolerance,
                       .want = want ? want->address : 0},
    };
}

void sb_accumulator_clear(SbAccumulator *accumulator)
{
    uint64_t *owned[] = {&accumulator->comparison.tally, &accumulator->comparison.varying};
    for (size_t i = 0; i < G_N_ELEMENTS(owned); i++)
        if (*owned[i]) {
            accumulator->observer->memory->release(accumulator->observer->runner->state, *owned[i]);
            *owned[i] = 0;
        }
}

static uint64_t varying_size(const SbComparison *comparison)
{
    return (comparison->count + 63) / 64 * sizeof(uint64_t);
}

bool sb_accumulator_flush(SbAccumulator *accumulator, GError **error)
{
    SbComparison *comparison = &accumulator->comparison;
    if (comparison->got_count == 0)
        return true;
    const SbMemory *memory = accumulator->observer->memory;
    void *state = accumulator->observer->runner->state;
    if (!comparison->tally && (!memory->allocate(state, sizeof(SbTally), &comparison->tally, error) ||
                               (accumulator->maps_varying &&
                                !memory->allocate(state, varying_size(comparison), &comparison->varying, error))))
        return false;
    bool compared = memory->compare(state, comparison, error);
    comparison->got_count = 0;
    return compared;
}

bool sb_accumulator_add(SbAccumulator *accumulator, SbAddress got, uint64_t run, GError **error)
{
    SbComparison *comparison = &accumulator->comparison;
    comparison->got[comparison->got_count] = got;
    comparison->run[comparison->got_count] = run;
    return ++comparison->got_count < SB_MOST_COMPARED || sb_accumulator_flush(accumulator, error);
}

bool sb_accumulator_read(SbAccumulator *accumulator, uint64_t times, SbTotals *totals, GError **error)
{
    if (!sb_accumulator_flush(accumulator, error))
        return false;
    if (!accumulator->comparison.tally)
        return true;
    g_autoptr(GBytes) bytes =
        sb_observer_fetch(accumulator->observer, accumulator->comparison.tally, sizeof(SbTally), error);
    if (!bytes)
        return false;
    sb_totals_add(totals, g_bytes_get_data(bytes, NULL), times);
    return true;
}

bool sb_accumulator_varying(const SbAccumulator *accumulator, SbVarying **varying, GError **error)
{
    const SbComparison *comparison = &accumulator->comparison;
    if (!comparison->varying)
        return true;
    g_autoptr(GBytes) bytes =
        sb_observer_fetch(accumulator->observer, comparison->varying, varying_size(comparison), error);
    if (!bytes)
        return false;
    *varying = sb_varying_from_bits(accumulator->observer->pool, g_bytes_get_data(bytes, NULL), comparison->count);
    return true;
}

bool sb_compare_snapshots(const SbBuffer *buffer, SbTolerance tolerance, const SbSnapshot *got, const SbSnapshot *want,
                          uint64_t times, SbTotals *totals, GError **error)
{
    if (want && sb_digest_equal(got->digest, want->digest))
        return true;
    g_auto(SbAccumulator) accumulator = sb_accumulator(got->observer, buffer, tolerance, want);
    return sb_accumulator_add(&accumulator, got->address, 0, error) &&
           sb_accumulator_read(&accumulator, times, totals, error);
}
