/* One row per variant, with those of an experiment side by side. */
#include <assert.h>
#include <inttypes.h>

#include "report/phrases.h"
#include "report/sections.h"

/* A row fills the columns that it has data for, and those that stay empty are left out. */
enum {
    NAME,
    PASSED,
    VERDICT,
    CAUSE,
    RUNS,
    FIRST_AXIS,
    SPREAD = FIRST_AXIS + SB_MOST_AXES,
    OFF_REFERENCE,
    TIME,
    SLOWDOWN,
    LAUNCHES,
    REPLAYED,
    ATOMICS,
    LIBRARY,
    COLUMN_COUNT
};
static_assert((int)COLUMN_COUNT <= SB_MOST_COLUMNS, "a row has room for every column");

enum { MOST_QUIET_ROWS = 12 };

static const SbInk effect_inks[SB_EFFECT_COUNT] = {
    [SB_EFFECT_UNTESTED] = SB_INK_FAINT, [SB_EFFECT_SAME] = SB_INK_PLAIN, [SB_EFFECT_HIDDEN] = SB_INK_FAINT,
    [SB_EFFECT_CLOSE] = SB_INK_NOTICE,   [SB_EFFECT_FAR] = SB_INK_BAD,
};

SbInk sb_verdict_ink(const SbVariantResult *variant)
{
    if (variant->verdict >= SB_VERDICT_BITWISE)
        return SB_INK_GOOD;
    return variant->verdict == SB_VERDICT_WITHIN_TOLERANCE ? SB_INK_NOTICE : SB_INK_BAD;
}

static SbTableRow outcome_of(SbPool *pool, const SbVariantResult *variant)
{
    SbTableRow row = {0};
    SbTableEntry *entries = row.entries;
    entries[NAME].text = sb_pool_printf(pool, "  %s", sb_variant_short_name(variant));
    static const SbInk inks[] = {
        [SB_STATUS_FAILED] = SB_INK_BAD, [SB_STATUS_SKIPPED] = SB_INK_NOTICE, [SB_STATUS_PASSED] = SB_INK_GOOD};
    SbTestStatus status = sb_test_status(variant->verdict, variant->passed);
    entries[PASSED] = (SbTableEntry){sb_status_words[status], inks[status]};
    entries[VERDICT] = (SbTableEntry){sb_verdict_names[variant->verdict], sb_verdict_ink(variant)};
    entries[CAUSE].text = sb_cause_text(pool, variant);
    return row;
}

static SbTableEntry effect_entry(SbEffect effect)
{
    return (SbTableEntry){sb_effect_words[effect], effect_inks[effect]};
}

static void fill_matrix(SbPool *pool, const SbVariantResult *variant, double fastest, SbTableEntry *entries)
{
    entries[RUNS] = effect_entry(variant->effects.runs);
    for (size_t i = 0; i < sb_axis_count; i++)
        if (sb_shows_axis(variant, i))
            entries[FIRST_AXIS + i] = effect_entry(variant->effects.axes[i]);
    SbExtremes reference = sb_extremes(variant, NULL, SB_AGAINST_REFERENCE);
    entries[OFF_REFERENCE].text = reference.compared ? sb_error_text(pool, reference) : NULL;
    double seconds = sb_best_seconds(variant);
    if (seconds > 0)
        entries[TIME].text = sb_seconds_text(pool, seconds);
    entries[SLOWDOWN] = (SbTableEntry){sb_slowdown_text(pool, seconds, fastest), SB_INK_FAINT};
}

static void fill_kernel(SbPool *pool, const SbKernelFacts *kernel, SbTableEntry *entries)
{
    if (kernel->is_checked) {
        entries[LAUNCHES].text = kernel->launches ? sb_pool_printf(pool, "%" PRIu64, kernel->launches) : NULL;
        return;
    }
    entries[REPLAYED].text = sb_launches_text(pool, kernel);
    entries[ATOMICS] = (SbTableEntry){sb_atomics_names[kernel->atomics],
                                      kernel->atomics == SB_ATOMICS_NONE ? SB_INK_FAINT : SB_INK_PLAIN};
    entries[LIBRARY] = (SbTableEntry){kernel->library, SB_INK_FAINT};
}

static SbTableRow row_of(SbPool *pool, const SbVariantResult *variant, double fastest)
{
    SbTableRow row = outcome_of(pool, variant);
    bool has_effects = sb_has_matrix(variant) && variant->effects.runs != SB_EFFECT_UNTESTED;
    if (has_effects)
        fill_matrix(pool, variant, fastest, row.entries);
    if (has_effects || variant->effects.runs >= SB_EFFECT_CLOSE)
        row.entries[SPREAD].text = sb_error_text(pool, sb_extremes(variant, NULL, SB_AGAINST_EACH_OTHER));
    if (variant->kernel.short_name)
        fill_kernel(pool, &variant->kernel, row.entries);
    return row;
}

static SbTableRow heading(void)
{
    static const char *const headings[COLUMN_COUNT] = {
        [VERDICT] = "verdict",      [CAUSE] = "cause",    [RUNS] = "runs",         [SPREAD] = "worst",
        [OFF_REFERENCE] = "vs ref", [TIME] = "time",      [LAUNCHES] = "launches", [REPLAYED] = "replayed",
        [ATOMICS] = "atomics",      [LIBRARY] = "library"};
    SbTableRow row = {0};
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        row.entries[i] = (SbTableEntry){headings[i], SB_INK_FAINT};
    for (size_t i = 0; i < sb_axis_count; i++)
        row.entries[FIRST_AXIS + i].text = sb_axes[i].name;
    return row;
}

void sb_section_table(SbPage *page, const SbResult *result)
{
    SbTableRow *rows = NULL;
    /* A checked program's findings stand above the table, which must not push them out of sight. */
    size_t count = 0, quiet = 0, most_quiet = sb_is_check(result) && !page->style.verbose ? MOST_QUIET_ROWS : SIZE_MAX;
    *SB_APPEND(page->pool, rows, count) = heading();
    for (SbGroup group = {0}; sb_next_group(result, &group);) {
        *SB_APPEND(page->pool, rows, count) =
            (SbTableRow){.entries = {{group.first->experiment, SB_INK_BOLD}}, .spans = true};
        for (const SbVariantResult *variant = group.first; variant < group.end; variant++)
            if (variant->verdict < SB_VERDICT_BITWISE || quiet++ < most_quiet)
                *SB_APPEND(page->pool, rows, count) = row_of(page->pool, variant, group.fastest);
    }
    sb_page_table(page, 0, rows, count);
    if (quiet > most_quiet)
        sb_page_line(page, 2, SB_INK_FAINT, "and %zu more with no defect: --verbose shows them", quiet - most_quiet);
    if (!*sb_legend(result))
        return;
    sb_page_gap(page);
    sb_page_prose(page, 0, SB_INK_FAINT, "%s", sb_legend(result));
}
