/* One row per variant, with those of an experiment side by side. */
#include "report/phrases.h"
#include "report/sections.h"

enum { NAME, PASSED, VERDICT, CAUSE, RUNS, BLOCKS, ARCHS, DEVICES, SPREAD, OFF_REFERENCE, TIME, SLOWDOWN };
/* A trace has other columns after the cause. */
enum { TRACE_SPREAD = CAUSE + 1, REPLAYED, ATOMICS, LIBRARY };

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

static SbRow outcome_of(SbPool *pool, const SbRecord *record)
{
    SbRow row = {0};
    SbTableEntry *entries = row.entries;
    entries[NAME].text = sb_pool_printf(pool, "  %s", sb_record_name(record));
    static const SbInk inks[] = {
        [SB_STANDING_FAILED] = SB_INK_BAD, [SB_STANDING_SKIPPED] = SB_INK_NOTICE, [SB_STANDING_PASSED] = SB_INK_GOOD};
    SbStanding standing = sb_standing(record->verdict, record->passed);
    entries[PASSED] = (SbTableEntry){sb_standing_words[standing], inks[standing]};
    entries[VERDICT] = (SbTableEntry){sb_verdict_names[record->verdict], sb_verdict_ink(record)};
    entries[CAUSE].text = sb_cause_text(pool, record);
    return row;
}

static SbRow traced_row_of(SbPool *pool, const SbRecord *record)
{
    SbRow row = outcome_of(pool, record);
    if (record->effects[SB_AXIS_RUNS] >= SB_EFFECT_CLOSE)
        row.entries[TRACE_SPREAD].text = sb_error_text(pool, sb_extremes(record, NULL, SB_AGAINST_EACH_OTHER));
    row.entries[REPLAYED].text = sb_launches_text(pool, record->trace);
    row.entries[ATOMICS] = (SbTableEntry){sb_atomics_names[record->trace->atomics],
                                          record->trace->atomics == SB_ATOMICS_NONE ? SB_INK_FAINT : SB_INK_PLAIN};
    row.entries[LIBRARY] = (SbTableEntry){record->trace->library, SB_INK_FAINT};
    return row;
}

static SbRow row_of(SbPool *pool, const SbRecord *record, double fastest)
{
    SbRow row = outcome_of(pool, record);
    SbTableEntry *entries = row.entries;
    if (record->effects[SB_AXIS_RUNS] == SB_EFFECT_UNTESTED)
        return row;

    for (SbAxis axis = 0; axis < SB_AXIS_COUNT; axis++)
        entries[RUNS + axis] =
            (SbTableEntry){sb_effect_words[record->effects[axis]], effect_inks[record->effects[axis]]};
    if (record->device_count == 0)
        entries[DEVICES].text = NULL;
    entries[SPREAD].text = sb_error_text(pool, sb_extremes(record, NULL, SB_AGAINST_EACH_OTHER));
    SbExtremes reference = sb_extremes(record, NULL, SB_AGAINST_REFERENCE);
    entries[OFF_REFERENCE].text = reference.compared ? sb_error_text(pool, reference) : NULL;
    double seconds = sb_best_seconds(record);
    if (seconds > 0)
        entries[TIME].text = sb_seconds_text(pool, seconds);
    entries[SLOWDOWN] = (SbTableEntry){sb_slowdown_text(pool, seconds, fastest), SB_INK_FAINT};
    return row;
}

static SbRow heading_of(bool traced)
{
    static const char *const headings[][SB_MOST_COLUMNS] = {
        {[VERDICT] = "verdict", [CAUSE] = "cause", [SPREAD] = "worst", [OFF_REFERENCE] = "vs ref", [TIME] = "time"},
        {[VERDICT] = "verdict",
         [CAUSE] = "cause",
         [TRACE_SPREAD] = "worst",
         [REPLAYED] = "replayed",
         [ATOMICS] = "atomics",
         [LIBRARY] = "library"},
    };
    SbRow heading = {0};
    for (size_t i = 0; i < SB_MOST_COLUMNS; i++)
        heading.entries[i] = (SbTableEntry){headings[traced][i], SB_INK_FAINT};
    for (SbAxis axis = 0; axis < SB_AXIS_COUNT && !traced; axis++)
        heading.entries[RUNS + axis].text = sb_axis_words[axis];
    return heading;
}

void sb_section_table(SbPage *page, const SbResult *result)
{
    bool traced = sb_is_trace(result);
    SbRow *rows = NULL;
    size_t count = 0;
    *SB_APPEND(page->pool, rows, count) = heading_of(traced);
    for (SbGroup group = {0}; sb_next_group(result, &group);) {
        *SB_APPEND(page->pool, rows, count) =
            (SbRow){.entries = {{group.first->experiment, SB_INK_BOLD}}, .spans = true};
        for (const SbRecord *record = group.first; record < group.end; record++)
            *SB_APPEND(page->pool, rows, count) =
                traced ? traced_row_of(page->pool, record) : row_of(page->pool, record, group.fastest);
    }
    sb_page_table(page, 0, rows, count);
    sb_page_gap(page);
    sb_page_prose(page, 0, SB_INK_FAINT, "%s", traced ? sb_trace_legend : sb_effects_legend);
}
