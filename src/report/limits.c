#include "report/limits.h"

#include <inttypes.h>

#include "report/phrases.h"

/* A statement, and the variants that it is true of. */
typedef struct {
    const char *text;
    const SbRecord **records;
    size_t count;
} Limit;

typedef struct {
    SbPool *pool;
    GHashTable *by_text;
    GPtrArray *in_order;
} Limits;

static void state(Limits *limits, const SbRecord *record, const char *text)
{
    Limit *limit = g_hash_table_lookup(limits->by_text, text);
    if (!limit) {
        limit = SB_NEW(limits->pool, Limit, 1);
        limit->text = text;
        g_hash_table_insert(limits->by_text, (char *)text, limit);
        g_ptr_array_add(limits->in_order, limit);
    }
    if (limit->count == 0 || limit->records[limit->count - 1] != record)
        *SB_APPEND(limits->pool, limit->records, limit->count) = record;
}

static void state_check(Limits *limits, const SbRecord *record, const char *name, SbCheck check, const char *detail)
{
    if (check != SB_CHECK_DONE)
        state(limits, record,
              sb_pool_printf(limits->pool, "%s %s%s%s", name, sb_check_names[check], detail ? ": " : "",
                             detail ? detail : ""));
}

static void gather(Limits *limits, const SbRecord *record)
{
    SbPool *pool = limits->pool;
    const SbChecks *checks = &record->checks;
    state_check(limits, record, "Race check", checks->races, checks->races_detail);
    if (record->verdict == SB_VERDICT_ERROR)
        return;
    if (g_strcmp0(record->backend, "gpu") == 0) {
        state_check(limits, record, "Plain runs", checks->plain, NULL);
        state_check(limits, record, "Disturbed runs", checks->disturbance, checks->disturbance_detail);
    }
    if (checks->sanitizer != SB_CHECK_OFF)
        state_check(limits, record, "compute-sanitizer", checks->sanitizer, checks->sanitizer_detail);
    for (const SbCellRecord *cell = record->cells; cell < record->cells + record->cell_count; cell++)
        if (cell->skipped)
            state(limits, record,
                  sb_pool_printf(pool, "Skipped %s: %s", sb_cell_text(pool, cell, record->device_count > 0),
                                 cell->skipped));
}

static const char *limit_text(SbPool *pool, const Limit *limit, size_t variant_count, size_t most_named)
{
    g_autoptr(GString) names = g_string_new(NULL);
    size_t named = limit->count == variant_count ? 0 : MIN(limit->count, most_named);
    for (size_t i = 0; i < named; i++)
        g_string_append_printf(names, "%s%s/%s", i ? ", " : " (", limit->records[i]->experiment,
                               limit->records[i]->variant);
    if (named > 0 && named < limit->count)
        g_string_append_printf(names, " and %zu more", limit->count - named);
    return sb_pool_printf(pool, "%s%s%s.", limit->text, names->str, named ? ")" : "");
}

const char *const *sb_limits(SbPool *pool, const SbRecord *records, size_t count, size_t most_named)
{
    g_autoptr(GHashTable) by_text = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) in_order = g_ptr_array_new();
    Limits limits = {pool, by_text, in_order};
    for (size_t i = 0; i < count; i++)
        gather(&limits, &records[i]);
    const char **sentences = SB_NEW(pool, const char *, in_order->len + 1);
    for (unsigned i = 0; i < in_order->len; i++)
        sentences[i] = limit_text(pool, in_order->pdata[i], count, most_named);
    return sentences;
}

const char *sb_bound_text(SbPool *pool, const SbResult *result)
{
    const SbSeries *weakest = NULL;
    for (const SbRecord *record = result->kernels; record < result->kernels + result->kernel_count; record++)
        for (const SbCellRecord *cell = record->cells; cell < record->cells + record->cell_count; cell++)
            if (record->effects[SB_AXIS_RUNS] == SB_EFFECT_SAME && cell->plain.runs > 0 &&
                (!weakest || cell->plain.runs < weakest->runs))
                weakest = &cell->plain;
    if (!weakest)
        return NULL;
    return sb_pool_printf(pool,
                          "Runs \"same\": 0 differences in at least %" PRIu64
                          " runs per cell, a rate below %.2g%% at 95%% confidence, for these inputs.",
                          weakest->runs, 100 * weakest->rate_bound);
}

const char *const *sb_waivers(SbPool *pool, const SbResult *result)
{
    const char **sentences = NULL;
    size_t count = 0;
    for (size_t i = 0; i < result->kernel_count; i++) {
        const SbRecord *record = &result->kernels[i];
        for (size_t j = 0; j < record->findings.count; j++) {
            const SbFinding *finding = &record->findings.items[j];
            const SbSite *site = finding->site_count ? finding->sites : NULL;
            if (finding->waiver)
                *SB_APPEND(pool, sentences, count) = sb_pool_printf(
                    pool, "%s/%s: %s (%s)%s: %s", record->experiment, record->variant, sb_cause_names[finding->cause],
                    sb_cause_nature(record, finding->cause),
                    site ? sb_pool_printf(pool, " at %s:%d", site->file, site->line) : "", finding->waiver);
        }
    }
    *SB_APPEND(pool, sentences, count) = NULL;
    return sentences;
}
