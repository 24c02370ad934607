#include "judge/judge.h"

#include "judge/diagnose.h"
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

static void apply_waivers(SbVariantResult *record)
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

/* A replay blames rounding only for an output that stayed within the tolerance, whatever the other outputs did. The
 * simulator names an atomic whose order matters, and the runs as a whole show by how much. */
static bool is_bounded_rounding(const SbVariantResult *record, SbCause cause)
{
    for (const SbFinding *finding = record->findings.items; finding < record->findings.items + record->findings.count;
         finding++)
        if (finding->cause == cause && g_strcmp0(finding->evidence, SB_EVIDENCE_REPLAY) != 0)
            return false;
    return cause == SB_CAUSE_FLOAT_ATOMIC_ORDER;
}

/* The row of the table of verdicts that a cause leads to. */
static SbVerdict verdict_of(SbCause cause, const SbVariantResult *record)
{
    switch (sb_cause_kind(cause)) {
    case SB_KIND_FAULT:
        return SB_VERDICT_ERROR;
    case SB_KIND_DEFECT:
        return SB_VERDICT_RACY;
    case SB_KIND_ORDERING:
        return record->effects.runs == SB_EFFECT_FAR && !is_bounded_rounding(record, cause)
                   ? SB_VERDICT_RACY
                   : SB_VERDICT_WITHIN_TOLERANCE;
    default:
        break;
    }
    bool far = cause == SB_CAUSE_REFERENCE || sb_effect_of_cause(&record->effects, cause) == SB_EFFECT_FAR;
    return far ? SB_VERDICT_MISMATCH : SB_VERDICT_WITHIN_TOLERANCE;
}

static bool breaks(SbCause cause, SbContract contract, const SbVariantResult *record)
{
    if (contract == SB_CONTRACT_TOLERANCE)
        return verdict_of(cause, record) < SB_VERDICT_WITHIN_TOLERANCE;
    const SbAxis *axis = sb_axis_of_cause(cause);
    return !axis || axis->breaks[contract];
}

/* A waived defect is as if it had not been found. A waived difference was still measured, so the verdict and the
 * contracts tell of it; it only cannot fail the variant. */
static void weigh(const SbFinding *finding, SbVariantResult *record, bool *found)
{
    SbCauseKind kind = sb_cause_kind(finding->cause);
    if (finding->waiver && kind == SB_KIND_DEFECT)
        return;
    found[finding->cause] = true;
    record->passed &= kind != SB_KIND_FAULT || finding->waiver;
    for (SbContract contract = 0; contract < SB_CONTRACT_COUNT; contract++)
        if (breaks(finding->cause, contract, record)) {
            record->contracts[contract] = false;
            record->passed &= finding->waiver || !record->policy.required[contract];
        }
}

void sb_judge(SbPool *pool, SbVariantResult *record)
{
    sb_diagnose(pool, record);
    for (size_t i = 0; i < record->cell_count; i++) {
        sb_statistics_complete(&record->cells[i].plain);
        sb_statistics_complete(&record->cells[i].disturbed);
    }
    SbDifferences differences = sb_differences(record);
    record->effects.runs = differences.runs.effect;
    for (size_t i = 0; i < sb_axis_count; i++)
        record->effects.axes[i] = differences.axes[i].effect;

    /* Before, because a waived defect explains nothing; after, for the findings that explaining adds. */
    apply_waivers(record);
    sb_explain(pool, record, &differences);
    apply_waivers(record);

    bool found[SB_CAUSE_COUNT] = {0};
    record->passed = true;
    memset(record->contracts, true, sizeof record->contracts);
    for (size_t i = 0; i < record->findings.count; i++)
        weigh(&record->findings.items[i], record, found);

    record->cause_count = 0;
    for (SbVerdict verdict = 0; verdict < SB_VERDICT_BITWISE; verdict++)
        for (SbCause cause = 0; cause < SB_CAUSE_COUNT; cause++)
            if (found[cause] && verdict_of(cause, record) == verdict)
                *SB_APPEND(pool, record->causes, record->cause_count) = cause;
    record->verdict = record->cause_count ? verdict_of(record->causes[0], record) : SB_VERDICT_BITWISE;
}
