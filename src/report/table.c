/* One row per variant, with those of an experiment side by side. */
#include "report/sections.h"
#include "report/summary.h"

enum { NAME, PASSED, VERDICT, CAUSE, RUNS, BLOCKS, ARCHS, SPREAD, OFF_REFERENCE, TIME, SLOWDOWN };

static const SbEntry effect_entries[SB_EFFECT_COUNT] = {
    [SB_EFFECT_UNTESTED] = {"-", SB_INK_FAINT}, [SB_EFFECT_SAME] = {"same", SB_INK_PLAIN},
    [SB_EFFECT_HIDDEN] = {"?", SB_INK_FAINT},   [SB_EFFECT_CLOSE] = {"close", SB_INK_NOTICE},
    [SB_EFFECT_FAR] = {"FAR", SB_INK_BAD},
};

SbInk sb_verdict_ink(const SbRecord *record)
{
    if (record->verdict == SB_VERDICT_BITWISE)
        return SB_INK_GOOD;
    return record->verdict == SB_VERDICT_WITHIN_TOLERANCE ? SB_INK_NOTICE : SB_INK_BAD;
}

static const char *error_text(SbPool *pool, SbExtremes extremes)
{
    return extremes.unmeasurable ? "NaN/inf" : sb_pool_printf(pool, "%.2g", extremes.absolute);
}

static SbRow row_of(SbPool *pool, const SbRecord *record, double fastest)
{
    SbRow row = {0};
    SbEntry *entries = row.entries;
    entries[NAME].text = sb_pool_printf(pool, "  %s", record->variant);
    entries[PASSED] = record->passed ? (SbEntry){"pass", SB_INK_GOOD} : (SbEntry){"FAIL", SB_INK_BAD};
    entries[VERDICT] = (SbEntry){sb_verdict_names[record->verdict], sb_verdict_ink(record)};
    if (record->cause_count > 0)
        entries[CAUSE].text = sb_pool_printf(pool, "%s (%s)", sb_cause_names[record->causes[0]],
                                             sb_cause_nature(record, record->causes[0]));
    if (record->effects[SB_AXIS_RUNS] == SB_EFFECT_UNTESTED)
        return row;

    for (SbAxis axis = 0; axis < SB_AXIS_COUNT; axis++)
        entries[RUNS + axis] = effect_entries[record->effects[axis]];
    entries[SPREAD].text = error_text(pool, sb_extremes(record, NULL, SB_AGAINST_EACH_OTHER));
    SbExtremes reference = sb_extremes(record, NULL, SB_AGAINST_REFERENCE);
    entries[OFF_REFERENCE].text = reference.compared ? error_text(pool, reference) : NULL;
    double seconds = sb_best_seconds(record);
    if (seconds > 0)
        entries[TIME].text = sb_seconds_text(pool, seconds);
    if (seconds >= 1.05 * fastest && fastest > 0)
        entries[SLOWDOWN] =
            (SbEntry){sb_pool_printf(pool, "%.*fx", seconds < 10 * fastest, seconds / fastest), SB_INK_FAINT};
    return row;
}

static bool same_experiment(const SbRecord *a, const SbRecord *b)
{
    return strcmp(a->experiment, b->experiment) == 0 && g_strcmp0(a->provenance.file, b->provenance.file) == 0;
}

void sb_section_table(SbPage *page, const SbResult *result)
{
    static const char *const headings[] = {
        [VERDICT] = "verdict", [CAUSE] = "cause",          [RUNS] = "runs", [BLOCKS] = "blocks", [ARCHS] = "archs",
        [SPREAD] = "worst",    [OFF_REFERENCE] = "vs ref", [TIME] = "time",
    };
    SbRow *rows = NULL;
    size_t count = 0;
    SbRow *heading = SB_APPEND(page->pool, rows, count);
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
        heading->entries[i] = (SbEntry){headings[i], SB_INK_FAINT};

    const SbRecord *end = result->kernels + result->kernel_count;
    for (const SbRecord *first = result->kernels, *next; first < end; first = next) {
        double fastest = INFINITY;
        for (next = first; next < end && same_experiment(first, next); next++)
            if (sb_best_seconds(next) > 0)
                fastest = fmin(fastest, sb_best_seconds(next));
        *SB_APPEND(page->pool, rows, count) = (SbRow){.entries = {{first->experiment, SB_INK_BOLD}}, .spans = true};
        for (const SbRecord *record = first; record < next; record++)
            *SB_APPEND(page->pool, rows, count) = row_of(page->pool, record, fastest);
    }
    sb_page_table(page, 0, rows, count);
    sb_page_gap(page);
    sb_page_prose(
        page, 0, SB_INK_FAINT,
        "Across runs, blocks and archs the bits are the same, close (within the tolerance) or FAR; ? is hidden by "
        "the runs' own noise, and - was not varied. Errors are absolute.");
}
