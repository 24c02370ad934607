#include "observe/account.h"

enum { MAP_ENTRIES = 64 };

SbAccount sb_account(const SbObserver *observer, const SbBuffer *buffer, SbTolerance tolerance, const SbSnapshot *want)
{
    return (SbAccount){
        .observer = observer,
        .comparison = {.type = buffer->type,
                       .count = buffer->output_count,
                       .tolerance = tolerance,
                       .want = want ? want->address : 0},
    };
}

void sb_account_clear(SbAccount *account)
{
    uint64_t *owned[] = {&account->comparison.tally, &account->comparison.varying};
    for (size_t i = 0; i < G_N_ELEMENTS(owned); i++)
        if (*owned[i]) {
            account->observer->memory->release(account->observer->runner->state, *owned[i]);
            *owned[i] = 0;
        }
}

static uint64_t varying_size(const SbComparison *comparison)
{
    return (comparison->count + 63) / 64 * sizeof(uint64_t);
}

bool sb_account_flush(SbAccount *account, GError **error)
{
    SbComparison *comparison = &account->comparison;
    if (comparison->got_count == 0)
        return true;
    const SbMemory *memory = account->observer->memory;
    void *state = account->observer->runner->state;
    if (!comparison->tally &&
        (!memory->allocate(state, sizeof(SbTally), &comparison->tally, error) ||
         (account->maps_varying && !memory->allocate(state, varying_size(comparison), &comparison->varying, error))))
        return false;
    bool compared = memory->compare(state, comparison, error);
    comparison->got_count = 0;
    return compared;
}

bool sb_account_add(SbAccount *account, SbAddress got, uint64_t run, GError **error)
{
    SbComparison *comparison = &account->comparison;
    comparison->got[comparison->got_count] = got;
    comparison->run[comparison->got_count] = run;
    return ++comparison->got_count < SB_MOST_COMPARED || sb_account_flush(account, error);
}

bool sb_account_read(SbAccount *account, uint64_t times, SbTotals *totals, GError **error)
{
    if (!sb_account_flush(account, error))
        return false;
    if (!account->comparison.tally)
        return true;
    g_autoptr(GBytes) bytes = sb_observer_fetch(account->observer, account->comparison.tally, sizeof(SbTally), error);
    if (!bytes)
        return false;
    const SbTally *tally = g_bytes_get_data(bytes, NULL);
    for (int part = 0; part < SB_TALLY_PARTS; part++)
        sb_sums_merge(&totals->sums, &tally->parts[part], times);
    for (int metric = 0; metric < SB_METRIC_COUNT; metric++)
        for (int bin = 0; bin < SB_BIN_COUNT; bin++)
            totals->bins[metric][bin] += tally->bins[metric][bin] * times;
    return true;
}

static SbVarying summarize(SbPool *pool, const uint64_t *words, uint64_t elements)
{
    /* Long stretches are whole words, so that they are counted a word at a time. */
    uint64_t stretch = (elements + MAP_ENTRIES - 1) / MAP_ENTRIES;
    if (stretch > 64)
        stretch = (stretch + 63) / 64 * 64;
    SbVarying varying = {.stretch = stretch, .map_count = (elements + stretch - 1) / stretch};
    varying.map = SB_NEW(pool, uint64_t, varying.map_count);
    for (uint64_t start = 0; start < elements; start += 64) {
        uint64_t word = words[start / 64];
        if (!word)
            continue;
        if (varying.count == 0)
            varying.first = start + __builtin_ctzll(word);
        varying.last = start + 63 - __builtin_clzll(word);
        varying.count += __builtin_popcountll(word);
        if (stretch % 64 == 0)
            varying.map[start / stretch] += __builtin_popcountll(word);
        else
            for (; word; word &= word - 1)
                varying.map[(start + __builtin_ctzll(word)) / stretch]++;
    }
    return varying;
}

bool sb_account_varying(const SbAccount *account, SbVarying **varying, GError **error)
{
    const SbComparison *comparison = &account->comparison;
    if (!comparison->varying)
        return true;
    g_autoptr(GBytes) bytes =
        sb_observer_fetch(account->observer, comparison->varying, varying_size(comparison), error);
    if (!bytes)
        return false;
    SbVarying found = summarize(account->observer->pool, g_bytes_get_data(bytes, NULL), comparison->count);
    if (found.count) {
        *varying = SB_NEW(account->observer->pool, SbVarying, 1);
        **varying = found;
    }
    return true;
}

bool sb_compare_snapshots(const SbBuffer *buffer, SbTolerance tolerance, const SbSnapshot *got, const SbSnapshot *want,
                          uint64_t times, SbTotals *totals, GError **error)
{
    if (want && sb_digest_equal(got->digest, want->digest))
        return true;
    g_auto(SbAccount) account = sb_account(got->observer, buffer, tolerance, want);
    return sb_account_add(&account, got->address, 0, error) && sb_account_read(&account, times, totals, error);
}

static SbDistribution distribution(SbPool *pool, const SbTotals *totals, SbMetric metric)
{
    const uint64_t *bins = totals->bins[metric];
    uint32_t first = 0, end = SB_BIN_COUNT;
    while (end > 0 && bins[end - 1] == 0)
        end--;
    while (first < end && bins[first] == 0)
        first++;
    return (SbDistribution){
        .sum = totals->sums.sum[metric],
        .squares = totals->sums.squares[metric],
        .max = totals->sums.most[metric],
        .first_bin = first,
        .bins = sb_pool_own(pool, g_memdup2(bins + first, (end - first) * sizeof *bins), g_free),
        .bin_count = end - first,
    };
}

SbErrors *sb_totals_errors(SbPool *pool, const SbTotals *totals, const SbBuffer *buffer, uint64_t runs)
{
    const SbSums *sums = &totals->sums;
    SbErrors *errors = SB_NEW(pool, SbErrors, 1);
    *errors = (SbErrors){
        .compared = runs * buffer->output_count,
        .differing = sums->differing,
        .outside = sums->outside,
        .nans = sums->nans,
        .infinities = sums->infinities,
        .unmeasurable = sums->unmeasurable,
        .zero_signs = sums->zero_signs,
        .zero_wants = sums->zero_wants,
        .absolute = distribution(pool, totals, SB_ABSOLUTE),
        .relative = distribution(pool, totals, SB_RELATIVE),
        .ulp = distribution(pool, totals, SB_ULP),
    };
    if (sums->differing) {
        errors->worst = SB_NEW(pool, SbElement, 1);
        *errors->worst = (SbElement){sums->worst.run, sums->worst.index,
                                     sb_pool_own(pool, sb_element_text(buffer->type, sums->worst.got), g_free),
                                     sb_pool_own(pool, sb_element_text(buffer->type, sums->worst.want), g_free)};
    }
    return errors;
}
