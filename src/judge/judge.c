#include "judge/judge.h"

#include "judge/diagnose.h"
#include "judge/explain.h"
#include "judge/statistics.h"

static bool path_ends_with(const char *path, const char *end)
{
    size_t length = strlen(path), end_length = strlen(end);
    return g_str_has_suffix(path, end) && (length == end_length || path[length - end_length - 1] == '/');
}

/* Every stack passes through the kernel's file, and a deep one through many line numbers. So that a waiver covers no
 * finding by accident, it names a caller only by its line, which is in the kernel's file unless it gives another. */
static bool names_caller(const SbWaiver *waiver, const SbSite *site)
{
    for (size_t i = 0; waiver->line && i < site->stack_count; i++) {
        const SbCaller *caller = &site->stack[i];
        if (caller->line == waiver->line &&
            (waiver->file ? path_ends_with(caller->file, waiver->file)
                          : strcmp(caller->file, site->stack[site->stack_count - 1].file) == 0))
            return true;
    }
    return false;
}

static bool names_site(const SbWaiver *waiver, const SbSite *site)
{
    return (!waiver->file || path_ends_with(site->file, waiver->file)) && (!waiver->line || waiver->line == site->line);
}

static bool covers(const SbWaiver *waiver, const SbFinding *finding)
{
    /* A kernel that we cannot run may still be sound; one that faults is not. */
    bool waivable = sb_cause_kind(finding->cause) != SB_KIND_FAULT || finding->cause == SB_CAUSE_UNSUPPORTED;
    if (waiver->cause != finding->cause || !waivable)
        return false;
    for (const SbSite *site = finding->sites; site < finding->sites + finding->site_count; site++)
        if (names_site(waiver, site) || names_caller(waiver, site))
            return true;
    return !waiver->file && !waiver->line;
}

static void apply_waivers(SbVariantResult *variant)
{
    for (SbFinding *finding = variant->findings.items; finding < variant->findings.items + variant->findings.count;
         finding++) {
        finding->waiver = NULL;
        for (size_t i = 0; i < variant->policy.waiver_count && !finding->waiver; i++) {
            const SbWaiver *waiver = &variant->policy.waivers[i];
            if (covers(waiver, finding))
                finding->waiver = waiver->reason ? waiver->reason : "no reason given";
        }
    }
}

/* A replay blames rounding only for an output that stayed within the tolerance, whatever the other outputs did. The
 * simulator names an atomic whose order matters, and the runs as a whole show by how much. */
static bool is_bounded_rounding(const SbVariantResult *variant, SbCause cause)
{
    for (const SbFinding *finding = variant->findings.items;
         finding < variant->findings.items + variant->findings.count; finding++)
        if (finding->cause == cause && g_strcmp0(finding->evidence, SB_EVIDENCE_REPLAY) != 0)
            return false;
    return cause == SB_CAUSE_FLOAT_ATOMIC_ORDER;
}

/* The row of the table of verdicts that a cause leads to. */
static SbVerdict verdict_of(SbCause cause, const SbVariantResult *variant)
{
    switch (sb_cause_kind(cause)) {
    case SB_KIND_FAULT:
        return SB_VERDICT_ERROR;
    case SB_KIND_DEFECT:
        return SB_VERDICT_RACY;
    case SB_KIND_ORDERING:
        return variant->effects.runs == SB_EFFECT_FAR && !is_bounded_rounding(variant, cause)
                   ? SB_VERDICT_RACY
                   : SB_VERDICT_WITHIN_TOLERANCE;
    default:
        break;
    }
    bool far = cause == SB_CAUSE_REFERENCE || sb_effect_of_cause(&variant->effects, cause) == SB_EFFECT_FAR;
    return far ? SB_VERDICT_MISMATCH : SB_VERDICT_WITHIN_TOLERANCE;
}

static bool breaks(SbCause cause, SbContract contract, const SbVariantResult *variant)
{
    if (contract == SB_CONTRACT_TOLERANCE)
        return verdict_of(cause, variant) < SB_VERDICT_WITHIN_TOLERANCE;
    const SbAxis *axis = sb_axis_of_cause(cause);
    return !axis || axis->breaks[contract];
}

/* A waived defect is as if it had not been found. A waived difference was still measured, so the verdict and the
 * contracts tell of it; it only cannot fail the variant. */
static void weigh(SbCause cause, bool waived, SbVariantResult *variant)
{
    SbCauseKind kind = sb_cause_kind(cause);
    bool always_fails = kind == SB_KIND_FAULT || (kind == SB_KIND_DEFECT && variant->kernel.is_checked);
    variant->passed &= !always_fails || waived;
    for (SbContract contract = 0; contract < SB_CONTRACT_COUNT; contract++)
        if (breaks(cause, contract, variant)) {
            variant->contracts[contract] = false;
            variant->passed &= waived || !variant->policy.required[contract];
        }
}

/* Other inputs would put those cells as far apart as one likes. */
static void count_lost_inputs(SbVariantResult *variant)
{
    for (size_t i = 0; i < variant->findings.count; i++) {
        const SbAxis *axis = sb_axis_of_cause(variant->findings.items[i].cause);
        if (axis && sb_is_lost_input(&variant->findings.items[i]))
            variant->effects.axes[axis - sb_axes] = SB_EFFECT_FAR;
    }
}

static bool has_repeats(const SbVariantResult *variant)
{
    for (size_t i = 0; i < variant->cell_count; i++)
        if (variant->cells[i].plain.runs > 1 || variant->cells[i].disturbed.runs > 1)
            return true;
    return false;
}

void sb_judge(SbPool *pool, SbVariantResult *variant)
{
    sb_diagnose(pool, variant);
    for (size_t i = 0; i < variant->cell_count; i++) {
        sb_statistics_complete(&variant->cells[i].plain);
        sb_statistics_complete(&variant->cells[i].disturbed);
    }
    SbDifferences differences = sb_differences(variant);
    variant->effects = (SbEffects){.runs = differences.runs.effect};
    for (size_t i = 0; i < differences.directions.count; i++) {
        SbEffect *effect = &variant->effects.axes[differences.directions.items[i].axis - sb_axes];
        *effect = MAX(*effect, differences.along[i].effect);
    }
    count_lost_inputs(variant);

    /* Before, because a waived defect explains nothing; after, for the findings that explaining adds. */
    apply_waivers(variant);
    sb_explain(pool, variant, &differences);
    apply_waivers(variant);

    bool found[SB_CAUSE_COUNT] = {0}, unwaived[SB_CAUSE_COUNT] = {0};
    for (size_t i = 0; i < variant->findings.count; i++) {
        const SbFinding *finding = &variant->findings.items[i];
        found[finding->cause] |= !finding->waiver || sb_cause_kind(finding->cause) != SB_KIND_DEFECT;
        unwaived[finding->cause] |= !finding->waiver;
    }
    variant->passed = true;
    memset(variant->contracts, true, sizeof variant->contracts);
    for (SbCause cause = 0; cause < SB_CAUSE_COUNT; cause++)
        if (found[cause])
            weigh(cause, !unwaived[cause], variant);

    variant->cause_count = 0;
    for (SbVerdict verdict = 0; verdict < SB_VERDICT_BITWISE; verdict++)
        for (SbCause cause = 0; cause < SB_CAUSE_COUNT; cause++)
            if (found[cause] && verdict_of(cause, variant) == verdict)
                *SB_APPEND(pool, variant->causes, variant->cause_count) = cause;
    variant->verdict = variant->cause_count ? verdict_of(variant->causes[0], variant) : SB_VERDICT_BITWISE;
    if (variant->verdict == SB_VERDICT_BITWISE && variant->kernel.is_checked && !has_repeats(variant)) {
        variant->verdict = SB_VERDICT_NO_DEFECT;
        memset(variant->contracts, false, sizeof variant->contracts);
    }
}
