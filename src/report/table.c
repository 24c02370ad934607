/* One row per variant, with those of an experiment side by side. */
#include "report/phrases.h"
#include "report/sections.h"

enum { NAME, PASSED, VERDICT, CAUSE, RUNS, BLOCKS, ARCHS, DEVICES, SPREAD, OFF_REFERENCE, TIME, SLOWDOWN };

static const SbInk effect_inks[SB_EFFECT_COUNT] = {
    [SB_EFFECT_UNTESTED] = SB_INK_FAINT, [SB_EFFECT_SAME] = SB_INK_PLAIN, [SB_EFFECT_HIDDEN] = SB_INK_FAINT,
    [SB_EFFECT_CLOSE] = SB_INK_NOTICE,   [SB_EFFECT_FAR] = SB_INK_BAD,
};

SbInk sb_verdict_ink(const SbRecord *record)
{
    if (record->verdict == SB_VERDICT_BITWISE)
        return SB_INK_GOOD;
    return record->verdict == SB_VERDICT_WITHIN_TOLERANCE ? SB_INK_NOTICE : SB_INK_BAD;
}

static SbRow row_of(SbPool *pool, const SbRecord *record, double fastest)
{
    SbRow row = {0};
    SbEntry *entries = row.entries;
    entries[NAME].text = sb_pool_printf(pool, "  %s", record->variant);
    entries[PASSED] = record->passed ? (SbEntry){"pass", SB_INK_GOOD} : (SbEntry){"FAIL", SB_INK_BAD};
    entries[VERDICT] = (SbEntry){sb_verdict_names[record->verdict], sb_verdict_ink(record)};
    entries[CAUSE].text = sb_cause_text(pool, record);
    if (record->effects[SB_AXIS_RUNS] == SB_EFFECT_UNTESTED)
        return row;

    for (SbAxis axis = 0; axis < SB_AXIS_COUNT; axis++)
        entries[RUNS + axis] = (SbEntry){sb_effect_words[record->effects[axis]], effect_inks[record->effects[axis]]};
    if (record->device_count == 0)
        entries[DEVICES].text = NULL;
    entries[SPREAD].text = sb_error_text(pool, sb_extremes(record, NULL, SB_AGAINST_EACH_OTHER));
    SbExtremes reference = sb_extremes(record, NULL, SB_AGAINST_REFERENCE);
    entries[OFF_REFERENCE].text = reference.compared ? sb_error_text(pool, reference) : NULL;
    double seconds = sb_best_seconds(record);
    if (seconds > 0)
        entries[TIME].text = sb_seconds_text(pool, seconds);
    entries[SLOWDOWN] = (SbEntry){sb_slowdown_text(pool, seconds, fastest), SB_INK_FAINT};
    return row;
}

void sb_section_table(SbPage *page, const SbResult *result)
{
    static const char *const headings[] = {
        [VERDICT] = "verdict", [CAUSE] = "cause", [SPREAD] = "worst", [OFF_REFERENCE] = "vs ref", [TIME] = "time",
    };
    SbRow *rows = NULL;
    size_t count = 0;
    SbRow *heading = SB_APPEND(page->pool, rows, count);
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
        heading->entries[i] = (SbEntry){headings[i], SB_INK_FAINT};
    for (SbAxis axis = 0; axis < SB_AXIS_COUNT; axis++)
        heading->entries[RUNS + axis].text = sb_axis_words[axis];

    for (SbGroup group = {0}; sb_next_group(result, &group);) {
        *SB_APPEND(page->pool, rows, count) =
            (SbRow){.entries = {{group.first->experiment, SB_INK_BOLD}}, .spans = true};
        for (const SbRecord *record = group.first; record < group.end; record++)
            *SB_APPEND(page->pool, rows, count) = row_of(page->pool, record, group.fastest);
    }
    sb_page_table(page, 0, rows, count);
    sb_page_gap(page);
    sb_page_prose(page, 0, SB_INK_FAINT, "%s", sb_effects_legend);
}
