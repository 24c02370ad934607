#include "judge/combine.h"

#include "judge/diagnose.h"
#include "judge/differences.h"

static bool shares_line(const SbFinding *a, const SbFinding *b)
{
    for (size_t i = 0; i < a->site_count; i++)
        for (size_t j = 0; j < b->site_count; j++)
            if (a->sites[i].line == b->sites[j].line && strcmp(a->sites[i].file, b->sites[j].file) == 0)
                return true;
    return false;
}

static bool is_exception(SbCause cause)
{
    return cause == SB_CAUSE_ASSERT || cause == SB_CAUSE_ILLEGAL_ACCESS;
}

static bool explains(const SbFinding *exact, const SbFinding *vague, bool order_suffices)
{
    if (exact->cause == vague->cause && (vague->site_count == 0 || shares_line(exact, vague)))
        return true;
    /* A GPU's error names no line, and does not always tell a trap from a bad access. */
    if (vague->site_count == 0 && is_exception(vague->cause) && is_exception(exact->cause))
        return true;
    /* Disturbed runs see that the output changed, and can only guess at the kind of defect. */
    SbCauseKind kind = sb_cause_kind(exact->cause);
    if (vague->cause == SB_CAUSE_UNEXPLAINED)
        return kind == SB_KIND_DEFECT || (kind == SB_KIND_ORDERING && order_suffices);
    bool guessed =
        g_strcmp0(vague->evidence, SB_EVIDENCE_DISTURBED) == 0 || g_strcmp0(vague->evidence, SB_EVIDENCE_POISON) == 0;
    return guessed && sb_cause_kind(vague->cause) == SB_KIND_DEFECT &&
           (kind == SB_KIND_DEFECT || exact->cause == SB_CAUSE_ILLEGAL_ACCESS);
}

static SbFinding *best_explanation(const SbFindings *findings, const SbFinding *vague, bool order_suffices)
{
    SbFinding *best = NULL;
    for (SbFinding *exact = findings->items; exact < findings->items + findings->count; exact++)
        if (explains(exact, vague, order_suffices) &&
            (!best || (shares_line(exact, vague) && !shares_line(best, vague)) || exact->cause < best->cause))
            best = exact;
    return best;
}

/* compute-sanitizer cannot tell whether a race matters. A whole simulation can, such as when what is read is never
 * used. */
static SbFinding *excuse_for(const SbFindings *notes, const SbFinding *race)
{
    if (race->cause != SB_CAUSE_DATA_RACE || race->site_count == 0 || !race->evidence ||
        !g_str_has_prefix(race->evidence, SB_EVIDENCE_SANITIZER))
        return NULL;
    for (SbFinding *note = notes->items; note < notes->items + notes->count; note++) {
        bool covers = note->cause == race->cause;
        for (size_t i = 0; i < race->site_count; i++)
            covers &= shares_line(note, &(SbFinding){.sites = &race->sites[i], .site_count = 1});
        if (covers)
            return note;
    }
    return NULL;
}

static void credit(SbPool *pool, SbFinding *finding, const char *evidence)
{
    if (evidence && !strstr(finding->evidence, evidence))
        finding->evidence = sb_pool_printf(pool, "%s, %s", finding->evidence, evidence);
}

void sb_combine(SbPool *pool, SbVariantResult *variant, const SbVariantResult *other)
{
    sb_diagnose(pool, variant);
    /* Legal ordering in the part that was checked does not clear the rest of a variation beyond the tolerance. */
    bool order_suffices = other->checks.races == SB_CHECK_DONE || sb_differences(variant).runs.effect != SB_EFFECT_FAR;
    SbVariantResult combined = {0};
    sb_variant_add_all(pool, &combined, other);
    SbFindings unexplained = {0};
    for (const SbFinding *finding = variant->findings.items;
         finding < variant->findings.items + variant->findings.count; finding++) {
        SbFinding *better = best_explanation(&combined.findings, finding, order_suffices);
        if (!better && other->checks.races == SB_CHECK_DONE)
            better = excuse_for(&combined.notes, finding);
        if (better)
            credit(pool, better, finding->evidence);
        else
            sb_findings_add(pool, &unexplained, finding);
    }
    sb_variant_add_all(pool, &combined, &(SbVariantResult){.findings = unexplained, .notes = variant->notes});
    variant->findings = combined.findings;
    variant->notes = combined.notes;
    sb_findings_prefer_stacks(&variant->notes);
}
