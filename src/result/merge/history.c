/* Turns one device's earlier results of a variant into the history of its latest. */
#include "result/diff/diff.h"
#include "result/merge/steps.h"

enum { MOST_CHANGES = 16 };

/* The digests of a program's launches also cover stale data, and say nothing of another night's. */
static SbDigest stable_bits(const SbVariantResult *variant)
{
    if (!sb_has_matrix(variant))
        return (SbDigest){0};
    g_autoptr(GArray) digests = g_array_new(false, false, sizeof(SbDigest));
    for (size_t i = 0; i < variant->cell_count; i++) {
        const SbSeries *series = sb_leading_series(&variant->cells[i]);
        for (size_t j = 0; j < series->output_count; j++)
            if (series->outputs[j].spread.distinct == 1)
                g_array_append_val(digests, series->outputs[j].spread.digests[0].digest);
    }
    return digests->len ? sb_digest_combine((const SbDigest *)(void *)digests->data, digests->len) : (SbDigest){0};
}

static SbNight night_of(const SbVariantResult *variant)
{
    return (SbNight){.when = variant->provenance.finished ? variant->provenance.finished : "",
                     .device = sb_variant_device(variant),
                     .verdict = variant->verdict,
                     .passed = variant->passed,
                     .bits = stable_bits(variant)};
}

static void add_changes(SbPool *pool, SbNight *night, const SbChanges *changes)
{
    SbChangeKind most_severe = sb_most_severe_change(changes);
    night->changed = most_severe <= SB_CHANGE_IMPROVEMENT;
    night->regressed = most_severe == SB_CHANGE_REGRESSION;
    for (SbChangeKind kind = 0; kind < SB_CHANGE_COUNT; kind++)
        for (size_t i = 0; i < changes->count; i++)
            if (changes->items[i].kind == kind && (night->change_count < MOST_CHANGES || kind == SB_CHANGE_CONTEXT))
                *SB_APPEND(pool, night->changes, night->change_count) = changes->items[i].text;
}

static bool is_among(const SbNight *night, const SbNight *history, size_t count)
{
    for (const SbNight *other = history; other < history + count; other++)
        if (strcmp(other->when, night->when) == 0 && other->verdict == night->verdict &&
            sb_digest_equal(other->bits, night->bits))
            return true;
    return false;
}

static int by_time(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    return strcmp(((const SbNight *)a)->when, ((const SbNight *)b)->when);
}

void sb_history_sort(SbVariantResult *variant)
{
    g_autoptr(GArray) nights = g_array_new(false, false, sizeof(SbNight));
    g_array_append_vals(nights, variant->history, variant->night_count);
    g_array_sort_with_data(nights, by_time, NULL);
    for (size_t i = 0; i < variant->night_count; i++)
        variant->history[i] = g_array_index(nights, SbNight, i);
}

SbVariantResult sb_latest_night(SbPool *pool, const SbVariantResult *const *nights, size_t count, size_t test_count)
{
    SbVariantResult latest = *nights[count - 1];
    latest.history = NULL;
    latest.night_count = 0;
    /* A merged result remembers nights whose own results are gone. */
    for (size_t i = 0; i < count; i++) {
        size_t known = latest.night_count;
        for (size_t j = 0; j < nights[i]->night_count; j++)
            if (!is_among(&nights[i]->history[j], latest.history, known))
                *SB_APPEND(pool, latest.history, latest.night_count) = nights[i]->history[j];
    }
    size_t remembered = latest.night_count;
    for (size_t i = 0; i < count; i++) {
        SbNight night = night_of(nights[i]);
        if (is_among(&night, latest.history, remembered))
            continue;
        if (i > 0) {
            SbChanges changes = sb_diff_variants(pool, nights[i - 1], nights[i], test_count);
            add_changes(pool, &night, &changes);
        }
        *SB_APPEND(pool, latest.history, latest.night_count) = night;
    }
    sb_history_sort(&latest);
    if (latest.night_count == 1)
        latest.night_count = 0;
    return latest;
}
