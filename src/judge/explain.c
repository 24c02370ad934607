#include "judge/explain.h"

#include <inttypes.h>

#include "judge/explain_sweep.h"

static const char DERIVED[] = "comparison";

static void drop_stale(SbFindings *findings, bool keep_ordering)
{
    size_t kept = 0;
    for (size_t i = 0; i < findings->count; i++) {
        const SbFinding *finding = &findings->items[i];
        if (g_strcmp0(finding->evidence, DERIVED) != 0 &&
            (keep_ordering || sb_cause_kind(finding->cause) != SB_KIND_ORDERING))
            findings->items[kept++] = *finding;
    }
    findings->count = kept;
}

static const char *cell_text(SbPool *pool, const SbVariantResult *variant, uint32_t cell)
{
    return sb_cell_text(pool, &variant->cells[cell], variant->device_count > 1);
}

static void add(SbPool *pool, SbVariantResult *variant, const SbDifference *difference, SbFinding finding)
{
    finding.subject = difference->output->name;
    finding.cell = difference->cell;
    finding.evidence = DERIVED;
    sb_variant_add_finding(pool, variant, &finding);
}

static bool may_be_noise(const SbDifference *difference)
{
    enum { MOST_NOISE_RATIO = 4 };
    const SbErrors *noise = difference->output->between_runs;
    return noise && difference->errors && !difference->errors->unmeasurable &&
           difference->errors->absolute.max <= MOST_NOISE_RATIO * noise->absolute.max;
}

/* The compared part may lie elsewhere in each cell's buffer. */
static const char *difference_text(SbPool *pool, const SbVariantResult *variant, const SbDifference *difference)
{
    const SbOutputResult *output = difference->output;
    const char *here = cell_text(pool, variant, difference->cell),
               *there = cell_text(pool, variant, difference->other_cell);
    const SbElement *worst = difference->errors ? difference->errors->worst : NULL;
    if (!worst)
        return sb_pool_printf(pool, "%s has other bits with %s than with %s", output->name, here, there);
    const SbOutputResult *other =
        sb_output_named(sb_leading_series(&variant->cells[difference->other_cell]), output->name);
    uint64_t index = output->offset + worst->index, other_index = other ? other->offset + worst->index : index;
    const char *moved = index == other_index ? "" : sb_pool_printf(pool, "%s[%" PRIu64 "] is ", output->name, index);
    return sb_pool_printf(pool, "%s[%" PRIu64 "] is %s with %s, and %s%s with %s", output->name, other_index,
                          worst->want, there, moved, worst->got, here);
}

static void explain_cells(SbPool *pool, SbVariantResult *variant, const SbDifference *difference, SbDirection direction)
{
    const SbAxis *axis = direction.axis;
    SbFinding finding = {.cause = axis->cause, .message = difference_text(pool, variant, difference)};
    if (direction.param)
        sb_explain_sweep(pool, variant, difference, direction, &finding);
    if (difference->effect == SB_EFFECT_FAR && may_be_noise(difference)) {
        finding.why = "The runs of one cell differ too, by less than the tolerance: this may be the same noise.";
        finding.repair = NULL;
    } else if (difference->effect == SB_EFFECT_FAR) {
        finding.repair = axis->repair;
    }
    add(pool, variant, difference, finding);
}

/* Of two findings with one cause on one output only the first is kept, so the stronger effect goes first, and of equal
 * ones that of the later axis. */
static void explain_axes(SbPool *pool, SbVariantResult *variant, const SbDifferences *differences)
{
    for (SbCause cause = 0; cause < SB_CAUSE_COUNT; cause++)
        for (SbEffect effect = SB_EFFECT_FAR; effect >= SB_EFFECT_CLOSE; effect--)
            for (size_t i = differences->directions.count; i-- > 0;)
                if (differences->directions.items[i].axis->cause == cause && differences->along[i].effect == effect)
                    explain_cells(pool, variant, &differences->along[i], differences->directions.items[i]);
}

static void explain_unmeasured(SbPool *pool, SbVariantResult *variant, const SbDifference *difference)
{
    if (!difference->output)
        return;
    const SbErrors *errors = difference->errors;
    const char *extent = !errors
                             ? "by how much is unknown, because the results do not hold its values"
                             : sb_pool_printf(pool,
                                              errors->worst ? "the size is from a sample of %" PRIu64 " of its %" PRIu64
                                                              " elements, and is unknown for the rest"
                                                            : "by how much is unknown, because the sample of %" PRIu64
                                                              " of its %" PRIu64 " elements is the same",
                                              errors->compared, difference->output->count);
    add(pool, variant, difference,
        (SbFinding){.cause = SB_CAUSE_ARCHITECTURE,
                    .note = true,
                    .message = sb_pool_printf(pool, "%s differs between %s and %s; %s", difference->output->name,
                                              variant->cells[difference->other_cell].device,
                                              variant->cells[difference->cell].device, extent)});
}

static void explain_reference(SbPool *pool, SbVariantResult *variant, const SbDifference *difference)
{
    if (difference->effect != SB_EFFECT_FAR)
        return;
    const SbElement *worst = difference->errors->worst;
    add(pool, variant, difference,
        (SbFinding){.cause = SB_CAUSE_REFERENCE,
                    .message = sb_pool_printf(pool, "%s[%" PRIu64 "] is %s with %s, but the reference has %s",
                                              difference->output->name, difference->output->offset + worst->index,
                                              worst->got, cell_text(pool, variant, difference->cell), worst->want)});
}

static void explain_runs(SbPool *pool, SbVariantResult *variant, const SbDifference *difference)
{
    if (difference->effect < SB_EFFECT_CLOSE || sb_findings_have(&variant->findings, SB_KIND_ORDERING) ||
        sb_findings_have(&variant->findings, SB_KIND_FAULT))
        return;
    for (const SbFinding *finding = variant->findings.items;
         finding < variant->findings.items + variant->findings.count; finding++)
        if (sb_cause_kind(finding->cause) == SB_KIND_DEFECT && !finding->waiver)
            return;
    add(pool, variant, difference,
        (SbFinding){.cause = SB_CAUSE_UNEXPLAINED,
                    .message = sb_pool_printf(pool, "%s differs between runs with %s", difference->output->name,
                                              cell_text(pool, variant, difference->cell)),
                    .why = sb_findings_have(&variant->findings, SB_KIND_DEFECT)
                               ? "A waived finding may be the reason."
                               : "Nothing that was checked tells whether that is legal ordering or a bug."});
}

void sb_explain(SbPool *pool, SbVariantResult *variant, const SbDifferences *differences)
{
    /* Only `run` can word a replay, so a later judgement hands it on. */
    const char *replays[SB_CAUSE_COUNT] = {0};
    for (size_t i = 0; i < variant->findings.count; i++)
        if (variant->findings.items[i].replay)
            replays[variant->findings.items[i].cause] = variant->findings.items[i].replay;

    bool runs_differ = differences->runs.effect >= SB_EFFECT_CLOSE;
    drop_stale(&variant->findings, runs_differ);
    /* A note of ordering says that runs could differ, which adds nothing once they have, or if none finished. */
    drop_stale(&variant->notes, !runs_differ && differences->runs.effect != SB_EFFECT_UNTESTED);
    explain_runs(pool, variant, &differences->runs);
    explain_axes(pool, variant, differences);
    explain_unmeasured(pool, variant, &differences->unmeasured);
    explain_reference(pool, variant, &differences->reference);
    for (size_t i = 0; i < variant->findings.count; i++)
        if (!variant->findings.items[i].replay)
            variant->findings.items[i].replay = replays[variant->findings.items[i].cause];
}
