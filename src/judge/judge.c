#include "judge/judge.h"

#include "judge/explain.h"
#include "judge/statistics.h"

static bool path_ends_with(const char *path, const char *end)
{
    size_t length = strlen(path), end_length = strlen(end);
    return g_str_has_suffix(path, end) && (length == end_length || path[length - end_length - 1] == '/');
}

static bool covers(const SbWaiver *waiver, const SbFinding *finding)
{
    /* A kernel that we cannot run may still be sound; one that faults is not. */
    bool waivable = sb_cause_kind(finding->cause) != SB_KIND_FAULT || finding->cause == SB_CAUSE_UNSUPPORTED;
    if (waiver->cause != finding->cause || !waivable)
        return false;
    for (const SbSite *site = finding->sites; site < finding->sites + finding->site_count; site++)
        if ((!waiver->file || path_ends_with(site->file, waiver->file)) &&
            (!waiver->line || waiver->line == site->line))
            return true;
    return !waiver->file && !waiver->line;
}

static void apply_waivers(SbRecord *record)
{
    for (SbFinding *finding = record->findings.items; finding < record->findings.items + record->findings.count;
         finding++) {
        finding->waiver = NULL;
        for (size_t i = 0; i < record->policy.waiver_count && !finding->waiver; i++) {
            const SbWaiver *waiver = &record->policy.waivers[i];
            if (covers(waiver, finding))
                finding->waiver = waiver->reason ? waiver->reason : "no reason given";
        }
    }
}

/* The row of the table of verdicts that a cause leads to. */
static SbVerdict verdict_of(SbCause cause, const SbDifferences *differences)
{
    switch (sb_cause_kind(cause)) {
    case SB_KIND_FAULT:
        return SB_VERDICT_ERROR;
    case SB_KIND_DEFECT:
        return SB_VERDICT_RACY;
    case SB_KIND_ORDERING:
        if (cause == SB_CAUSE_FLOAT_ATOMIC_ORDER && differences->rounding_is_close)
            return SB_VERDICT_WITHIN_TOLERANCE;
        return differences->axes[SB_AXIS_RUNS].effect == SB_EFFECT_FAR ? SB_VERDICT_RACY : SB_VERDICT_WITHIN_TOLERANCE;
    default:
        break;
    }
    const SbDifference *axes = differences->axes;
    SbEffect effect = cause == SB_CAUSE_BLOCK_SIZE ? axes[SB_AXIS_BLOCKS].effect
                                                   : MAX(axes[SB_AXIS_ARCHS].effect, axes[SB_AXIS_DEVICES].effect);
    bool far = cause == SB_CAUSE_REFERENCE || effect == SB_EFFECT_FAR;
    return far ? SB_VERDICT_MISMATCH : SB_VERDICT_WITHIN_TOLERANCE;
}

static bool breaks(SbCause cause, SbContract contract, const SbDifferences *differences)
{
    if (contract == SB_CONTRACT_TOLERANCE)
        return verdict_of(cause, differences) < SB_VERDICT_WITHIN_TOLERANCE;
    if (cause == SB_CAUSE_BLOCK_SIZE)
        return contract != SB_CONTRACT_RUN_TO_RUN;
    return cause != SB_CAUSE_ARCHITECTURE || contract == SB_CONTRACT_BITWISE;
}

/* A waived defect is as if it had not been found. A waived difference was still measured, so the verdict and the
 * contracts tell of it; it only cannot fail the variant. */
static void weigh(const SbFinding *finding, const SbDifferences *differences, SbRecord *record, bool *found)
{
    SbCauseKind kind = sb_cause_kind(finding->cause);
    if (finding->waiver && kind == SB_KIND_DEFECT)
        return;
    found[finding->cause] = true;
    record->passed &= kind != SB_KIND_FAULT || finding->waiver;
    for (SbContract contract = 0; contract < SB_CONTRACT_COUNT; contract++)
        if (breaks(finding->cause, contract, differences)) {
            record->contracts[contract] = false;
            record->passed &= finding->waiver || !record->policy.required[contract];
        }
}

void sb_judge(SbPool *pool, SbRecord *record)
{
    for (size_t i = 0; i < record->cell_count; i++) {
        sb_statistics_complete(&record->cells[i].plain);
        sb_statistics_complete(&record->cells[i].disturbed);
    }
    SbDifferences differences = sb_differences(record);
    for (SbAxis axis = 0; axis < SB_AXIS_COUNT; axis++)
        record->effects[axis] = differences.axes[axis].effect;

    /* Before, because a waived defect explains nothing; after, for the findings that explaining adds. */
    apply_waivers(record);
    sb_explain(pool, record, &differences);
    apply_waivers(record);

    bool found[SB_CAUSE_COUNT] = {0};
    record->passed = true;
    memset(record->contracts, true, sizeof record->contracts);
    for (size_t i = 0; i < record->findings.count; i++)
        weigh(&record->findings.items[i], &differences, record, found);

    record->cause_count = 0;
    for (SbVerdict verdict = 0; verdict < SB_VERDICT_BITWISE; verdict++)
        for (SbCause cause = 0; cause < SB_CAUSE_COUNT; cause++)
            if (found[cause] && verdict_of(cause, &differences) == verdict)
                *SB_APPEND(pool, record->causes, record->cause_count) = cause;
    record->verdict = record->cause_count ? verdict_of(record->causes[0], &differences) : SB_VERDICT_BITWISE;
}
