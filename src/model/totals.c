#include "model/totals.h"

enum { MAP_ENTRIES = 64 };

SbVarying *sb_varying_from_bits(SbPool *pool, const uint64_t *words, uint64_t elements)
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
    return varying.count ? sb_pool_own(pool, g_memdup2(&varying, sizeof varying), g_free) : NULL;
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
