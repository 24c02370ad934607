#include <inttypes.h>

#include "diff/context.h"
#include "diff/pair.h"
#include "diff/shift.h"
#include "result/parts.h"

typedef struct {
    const SbPair *pair;
    const SbCellRecord *old, *new;
    const char *name;
} Cells;

static bool ran(const SbCellRecord *cell)
{
    return sb_leading_series(cell)->runs > 0;
}

static void diff_check(const SbPair *pair, const char *name, SbCheck old, SbCheck new, const char *detail,
                       bool same_job)
{
    static const int strength[SB_CHECK_COUNT] = {[SB_CHECK_REDUCED] = 1, [SB_CHECK_DONE] = 2};
    /* How much fits into a budget of time depends on the host's load, and the old check still speaks for the same job.
     */
    if (old == SB_CHECK_DONE && new == SB_CHECK_REDUCED && same_job)
        sb_change(pair->changes, SB_CHANGE_NOTE, "%s: done -> reduced%s%s", name, detail ? ": " : "",
                  detail ? detail : "");
    else if (strength[new] < strength[old])
        sb_change(pair->changes, SB_CHANGE_REGRESSION, "lost coverage: %s: %s -> %s%s%s", name, sb_check_names[old],
                  sb_check_names[new], detail ? ": " : "", detail ? detail : "");
    else if (strength[new] > strength[old])
        sb_change(pair->changes, SB_CHANGE_IMPROVEMENT, "%s: %s -> %s", name, sb_check_names[old], sb_check_names[new]);
}

static void diff_checks(const SbPair *pair, bool same_job)
{
    const SbChecks *old = &pair->old->checks, *new = &pair->new->checks;
    diff_check(pair, "race check", old->races, new->races, new->races_detail, same_job);
    diff_check(pair, "plain runs", old->plain, new->plain, NULL, same_job);
    diff_check(pair, "disturbed runs", old->disturbance, new->disturbance, new->disturbance_detail, same_job);
    diff_check(pair, "compute-sanitizer", old->sanitizer, new->sanitizer, new->sanitizer_detail, same_job);
}

static void diff_tolerances(const SbPair *pair)
{
    const SbRecord *old = pair->old, *new = pair->new;
    for (const SbToleranceRecord *was = old->tolerances; was < old->tolerances + old->tolerance_count; was++)
        for (const SbToleranceRecord *is = new->tolerances; is < new->tolerances + new->tolerance_count; is++) {
            SbTolerance a = was->tolerance, b = is->tolerance;
            bool stated = strcmp(was->basis, "stated") == 0 || strcmp(is->basis, "stated") == 0;
            if (stated && strcmp(was->output, is->output) == 0 &&
                (a.atol != b.atol || a.rtol != b.rtol || a.ulp != b.ulp))
                sb_change(pair->changes, SB_CHANGE_CONTEXT,
                          "tolerance of %s: atol %g, rtol %g, ulp %" PRIu64 " -> atol %g, rtol %g, ulp %" PRIu64,
                          is->output, a.atol, a.rtol, a.ulp, b.atol, b.rtol, b.ulp);
        }
}

static bool is_steady(const SbCellRecord *cell, const char *name)
{
    const SbOutputRecord *plain = sb_output_named(&cell->plain, name),
                         *disturbed = sb_output_named(&cell->disturbed, name);
    return (!plain || plain->spread.distinct == 1) && (!disturbed || disturbed->spread.distinct == 1);
}

static bool varies_anywhere(const SbRecord *record, const char *name)
{
    for (size_t i = 0; i < record->cell_count; i++)
        if (!is_steady(&record->cells[i], name))
            return true;
    return false;
}

/* A few runs that agreed do not make an output stable, when its kernel is known to depend on the order of events. */
static bool was_steady_by_luck(Cells cells, const char *name)
{
    const SbRecord *old = cells.pair->old;
    bool foreseen = false;
    for (size_t i = 0; i < old->notes.count; i++)
        foreseen |= sb_cause_kind(old->notes.items[i].cause) == SB_KIND_ORDERING;
    bool same_code = cells.pair->same_sources && sb_digest_equal(cells.old->code, cells.new->code);
    return (foreseen || varies_anywhere(old, name)) && (same_code || !is_steady(cells.new, name));
}

static void diff_bits(Cells cells, const SbOutputRecord *old, const SbOutputRecord *new)
{
    const SbPair *pair = cells.pair;
    SbDigest was = old->spread.digests[0].digest, is = new->spread.digests[0].digest;
    bool steady = is_steady(cells.new, new->name);
    if (!is_steady(cells.old, old->name) || (steady && sb_digest_equal(was, is)) ||
        was_steady_by_luck(cells, old->name))
        return;
    SbChangeKind kind = sb_pair_improved(pair) ? SB_CHANGE_NOTE : SB_CHANGE_REGRESSION;
    if (steady)
        sb_change(pair->changes, kind, "changed bits: %s, %s: %.12s -> %.12s", new->name, cells.name,
                  sb_digest_text(was).text, sb_digest_text(is).text);
    else
        sb_change(pair->changes, kind, "changed bits: %s, %s: was stable, and now differs between runs", new->name,
                  cells.name);
}

static void diff_errors(Cells cells, const char *what, SbErrorSample old, SbErrorSample new)
{
    const SbPair *pair = cells.pair;
    double tests = (double)pair->test_count, grown = sb_shift_chance(old, new) * tests;
    double chance = fmin(grown, sb_shift_chance(new, old) * tests);
    if (chance < SB_SHIFT_LEVEL)
        sb_change(pair->changes, chance == grown ? SB_CHANGE_SHIFT : SB_CHANGE_IMPROVEMENT,
                  "errors of %s, %s: median %.2g -> %.2g, largest %.2g -> %.2g (corrected p = %.1g)", what, cells.name,
                  old.errors->absolute.median, new.errors->absolute.median, old.errors->absolute.max,
                  new.errors->absolute.max, chance);
}

static void diff_distributions(Cells cells, const char *name)
{
    const SbSeries *a = &cells.old->plain, *b = &cells.new->plain;
    const SbOutputRecord *old = sb_output_named(a, name), *new = sb_output_named(b, name);
    if (!old || !new)
        return;
    SbPool *pool = cells.pair->changes->pool;
    diff_errors(cells, sb_pool_printf(pool, "%s between runs", name), sb_errors_between_runs(a, old),
                sb_errors_between_runs(b, new));
    diff_errors(cells, sb_pool_printf(pool, "%s against the reference", name), sb_errors_against_reference(a, old),
                sb_errors_against_reference(b, new));
}

static void diff_outputs(Cells cells, bool same_conditions)
{
    SbChanges *changes = cells.pair->changes;
    const SbSeries *was = sb_leading_series(cells.old), *is = sb_leading_series(cells.new);
    bool comparable = !sb_diff_inputs(changes, cells.old, cells.new) && same_conditions;
    if (!comparable)
        sb_change(changes, SB_CHANGE_NOTE, "bits were not compared, because the inputs or the device changed");
    if (is->runs <= was->runs / 2)
        sb_change(changes, SB_CHANGE_CONTEXT, "runs: %" PRIu64 " -> %" PRIu64, was->runs, is->runs);
    for (const SbOutputRecord *old = was->outputs; old < was->outputs + was->output_count; old++) {
        const SbOutputRecord *new = sb_output_named(is, old->name);
        if (!new || (comparable && new->count < old->count)) {
            sb_change(changes, SB_CHANGE_REGRESSION, "lost coverage: %s%s is no longer an output",
                      new ? "part of " : "", old->name);
            continue;
        }
        if (old->against_reference && !new->against_reference)
            sb_change(changes, SB_CHANGE_REGRESSION, "lost coverage: %s no longer has a reference", old->name);
        if (comparable && new->count == old->count) {
            diff_bits(cells, old, new);
            diff_distributions(cells, old->name);
        }
    }
}

/* Another device has its own default architecture, and skips others. */
static const SbCellRecord *successor(const SbRecord *record, const SbCellRecord *old)
{
    const SbCellRecord *found = NULL;
    for (const SbCellRecord *cell = record->cells; cell < record->cells + record->cell_count; cell++)
        if (sb_dim_equal(cell->block, old->block) &&
            (strcmp(cell->arch, old->arch) == 0 || (!found && ran(cell) && strcmp(cell->device, old->device) != 0)))
            found = cell;
    return found;
}

void sb_diff_cells(const SbPair *pair)
{
    SbChanges *changes = pair->changes;
    const SbRecord *old = pair->old, *new = pair->new;
    bool same_device = strcmp(old->cells[0].device, new->cells[0].device) == 0;
    if (!same_device)
        sb_change(changes, SB_CHANGE_CONTEXT, "device: %s -> %s", old->cells[0].device, new->cells[0].device);
    sb_diff_tools(changes, &old->provenance, &new->provenance);
    sb_diff_seed(changes, &old->provenance, &new->provenance);
    bool same_params = !sb_diff_params(changes, &old->provenance, &new->provenance);
    diff_tolerances(pair);
    /* The fault is the news, and how far a run got before one is luck. */
    if (new->verdict == SB_VERDICT_ERROR && (old->verdict != SB_VERDICT_ERROR || pair->same_sources))
        return;
    diff_checks(pair, pair->same_sources && same_params);
    for (const SbCellRecord *cell = old->cells; cell < old->cells + old->cell_count; cell++) {
        if (!ran(cell))
            continue;
        Cells cells = {pair, cell, successor(new, cell), sb_cell_text(changes->pool, cell, pair->names_devices)};
        if (cells.new &&ran(cells.new))
            diff_outputs(cells, same_device && same_params);
        else
            sb_change(changes, SB_CHANGE_REGRESSION, "lost coverage: %s no longer runs%s%s", cells.name,
                      cells.new &&cells.new->skipped ? ": " : "",
                      cells.new &&cells.new->skipped ? cells.new->skipped : "");
    }
}
