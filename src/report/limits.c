/* What the verdicts do not show: the bound behind "same", and everything that was skipped or reduced. */
#include <inttypes.h>

#include "report/sections.h"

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
    if (check != SB_CHECK_DONE && record->verdict != SB_VERDICT_ERROR)
        state(limits, record,
              sb_pool_printf(limits->pool, "%s %s%s%s", name, sb_check_names[check], detail ? ": " : "",
                             detail ? detail : ""));
}

static void gather(Limits *limits, const SbRecord *record)
{
    SbPool *pool = limits->pool;
    const SbChecks *checks = &record->checks;
    state_check(limits, record, "Race check", checks->races, checks->races_detail);
    if (strcmp(record->backend, "gpu") == 0) {
        state_check(limits, record, "Plain runs", checks->plain, NULL);
        state_check(limits, record, "Disturbed runs", checks->disturbance, checks->disturbance_detail);
    }
    if (checks->sanitizer != SB_CHECK_OFF)
        state_check(limits, record, "compute-sanitizer", checks->sanitizer, checks->sanitizer_detail);
    for (const SbCellRecord *cell = record->cells; cell < record->cells + record->cell_count; cell++)
        if (cell->skipped && record->verdict != SB_VERDICT_ERROR)
            state(limits, record,
                  sb_pool_printf(pool, "Block %s on %s skipped: %s", sb_block_text(pool, cell->block), cell->arch,
                                 cell->skipped));
}

static void put_limit(SbPage *page, const Limit *limit, size_t variant_count)
{
    enum { MOST_NAMED = 4 };
    g_autoptr(GString) names = g_string_new(NULL);
    size_t named = limit->count == variant_count ? 0
                   : page->style.verbose         ? limit->count
                                                 : MIN(limit->count, MOST_NAMED);
    for (size_t i = 0; i < named; i++)
        g_string_append_printf(names, "%s%s/%s", i ? ", " : " (", limit->records[i]->experiment,
                               limit->records[i]->variant);
    if (named > 0 && named < limit->count)
        g_string_append_printf(names, " and %zu more", limit->count - named);
    sb_page_prose(page, 0, SB_INK_NOTICE, "%s%s%s.", limit->text, names->str, named ? ")" : "");
}

static void put_bound(SbPage *page, const SbResult *result)
{
    const SbSeries *weakest = NULL;
    for (const SbRecord *record = result->kernels; record < result->kernels + result->kernel_count; record++)
        for (const SbCellRecord *cell = record->cells; cell < record->cells + record->cell_count; cell++)
            if (record->effects[SB_AXIS_RUNS] == SB_EFFECT_SAME && cell->plain.runs > 0 &&
                (!weakest || cell->plain.runs < weakest->runs))
                weakest = &cell->plain;
    if (weakest)
        sb_page_prose(page, 0, SB_INK_PLAIN,
                      "Runs \"same\": 0 differences in at least %" PRIu64
                      " runs per cell, a rate below %.2g%% at 95%% confidence, for these inputs.",
                      weakest->runs, 100 * weakest->rate_bound);
}

void sb_section_limits(SbPage *page, const SbResult *result)
{
    g_autoptr(GHashTable) by_text = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) in_order = g_ptr_array_new();
    Limits limits = {page->pool, by_text, in_order};
    for (size_t i = 0; i < result->kernel_count; i++)
        gather(&limits, &result->kernels[i]);
    put_bound(page, result);
    for (unsigned i = 0; i < in_order->len; i++)
        put_limit(page, in_order->pdata[i], result->kernel_count);
}
