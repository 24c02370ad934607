/* What changed in the checks, the cells, their bits and their errors. */
#include <inttypes.h>

#include "result/diff/context.h"
#include "result/diff/pair.h"
#include "result/diff/shift.h"
#include "result/diff/successors.h"
#include "result/store/parts.h"

typedef struct {
    const SbPair *pair;
    const SbCellResult *older, *newer;
    const char *name;
} Cells;

static bool ran(const SbCellResult *cell)
{
    return sb_leading_series(cell)->runs > 0;
}

static void diff_check(const SbPair *pair, const char *name, SbCheck older, SbCheck newer, const char *detail,
                       bool same_job)
{
    static const int strength[SB_CHECK_COUNT] = {[SB_CHECK_REDUCED] = 1, [SB_CHECK_DONE] = 2};
    if (strength[newer] == strength[older])
        return;
    SbPool *pool = pair->changes->pool;
    const char *text = sb_pool_printf(pool, "%s: %s -> %s", name, sb_check_names[older], sb_check_names[newer]);
    const char *reason = detail ? sb_pool_printf(pool, ": %s", detail) : "";
    /* What fits into a budget of time depends on the host's load, and the old check still speaks for the same job. */
    bool by_load = older == SB_CHECK_DONE && newer == SB_CHECK_REDUCED && same_job;
    if (strength[newer] > strength[older])
        sb_change(pair->changes, SB_CHANGE_IMPROVEMENT, "%s", text);
    else if (by_load)
        sb_change(pair->changes, SB_CHANGE_NOTE, "%s%s", text, reason);
    else
        sb_change(pair->changes, SB_CHANGE_REGRESSION, "lost coverage: %s%s", text, reason);
}

static void diff_checks(const SbPair *pair, bool same_job)
{
    const SbChecks *older = &pair->older->checks, *newer = &pair->newer->checks;
    diff_check(pair, "race check", older->races, newer->races, newer->races_detail, same_job);
    diff_check(pair, "plain runs", older->plain, newer->plain, NULL, same_job);
    diff_check(pair, "disturbed runs", older->disturbance, newer->disturbance, newer->disturbance_detail, same_job);
    diff_check(pair, "compute-sanitizer", older->sanitizer, newer->sanitizer, newer->sanitizer_detail, same_job);
}

static void diff_tolerances(const SbPair *pair)
{
    const SbVariantResult *older = pair->older, *newer = pair->newer;
    for (const SbUsedTolerance *was = older->tolerances; was < older->tolerances + older->tolerance_count; was++)
        for (const SbUsedTolerance *is = newer->tolerances; is < newer->tolerances + newer->tolerance_count; is++) {
            SbTolerance a = was->tolerance, b = is->tolerance;
            bool stated = strcmp(was->basis, "stated") == 0 || strcmp(is->basis, "stated") == 0;
            if (stated && strcmp(was->output, is->output) == 0 &&
                (a.atol != b.atol || a.rtol != b.rtol || a.ulp != b.ulp))
                sb_change(pair->changes, SB_CHANGE_CONTEXT,
                          "tolerance of %s: atol %g, rtol %g, ulp %" PRIu64 " -> atol %g, rtol %g, ulp %" PRIu64,
                          is->output, a.atol, a.rtol, a.ulp, b.atol, b.rtol, b.ulp);
        }
}

static bool is_stable(const SbCellResult *cell, const char *name)
{
    const SbOutputResult *plain = sb_output_named(&cell->plain, name),
                         *disturbed = sb_output_named(&cell->disturbed, name);
    return (!plain || plain->spread.distinct == 1) && (!disturbed || disturbed->spread.distinct == 1);
}

static bool varies_anywhere(const SbVariantResult *variant, const char *name)
{
    for (size_t i = 0; i < variant->cell_count; i++)
        if (!is_stable(&variant->cells[i], name))
            return true;
    return false;
}

/* A few runs that agreed do not make an output stable, when its kernel is known to depend on the order of events. */
static bool was_stable_by_chance(Cells cells, const char *name)
{
    const SbVariantResult *older = cells.pair->older;
    bool predicted = false;
    for (size_t i = 0; i < older->notes.count; i++)
        predicted |= sb_cause_kind(older->notes.items[i].cause) == SB_KIND_ORDERING;
    bool same_code = cells.pair->same_sources && sb_digest_equal(cells.older->code, cells.newer->code);
    return (predicted || varies_anywhere(older, name)) && (same_code || !is_stable(cells.newer, name));
}

static void diff_bits(Cells cells, const SbOutputResult *older, const SbOutputResult *newer)
{
    const SbPair *pair = cells.pair;
    SbDigest was = older->spread.digests[0].digest, is = newer->spread.digests[0].digest;
    bool stable = is_stable(cells.newer, newer->name);
    if (!is_stable(cells.older, older->name) || (stable && sb_digest_equal(was, is)) ||
        was_stable_by_chance(cells, older->name))
        return;
    SbChangeKind kind = sb_pair_improved(pair) ? SB_CHANGE_NOTE : SB_CHANGE_REGRESSION;
    if (stable)
        sb_change(pair->changes, kind, "changed bits: %s, %s: %.12s -> %.12s", newer->name, cells.name,
                  sb_digest_text(was).text, sb_digest_text(is).text);
    else
        sb_change(pair->changes, kind, "changed bits: %s, %s: was stable, and now differs between runs", newer->name,
                  cells.name);
}

static void diff_errors(Cells cells, const char *what, SbErrorSample older, SbErrorSample newer)
{
    const SbPair *pair = cells.pair;
    double tests = (double)pair->test_count, grown = sb_shift_chance(older, newer) * tests;
    double chance = fmin(grown, sb_shift_chance(newer, older) * tests);
    if (chance < SB_SHIFT_LEVEL)
        sb_change(pair->changes, chance == grown ? SB_CHANGE_SHIFT : SB_CHANGE_IMPROVEMENT,
                  "errors of %s, %s: median %.2g -> %.2g, largest %.2g -> %.2g (corrected p = %.1g)", what, cells.name,
                  older.errors->absolute.median, newer.errors->absolute.median, older.errors->absolute.max,
                  newer.errors->absolute.max, chance);
}

static void diff_distributions(Cells cells, const char *name)
{
    const SbSeries *a = &cells.older->plain, *b = &cells.newer->plain;
    const SbOutputResult *older = sb_output_named(a, name), *newer = sb_output_named(b, name);
    if (!older || !newer)
        return;
    SbPool *pool = cells.pair->changes->pool;
    diff_errors(cells, sb_pool_printf(pool, "%s between runs", name), sb_errors_between_runs(a, older),
                sb_errors_between_runs(b, newer));
    diff_errors(cells, sb_pool_printf(pool, "%s against the reference", name), sb_errors_against_reference(a, older),
                sb_errors_against_reference(b, newer));
}

static void diff_outputs(Cells cells, bool same_conditions)
{
    SbChanges *changes = cells.pair->changes;
    const SbSeries *was = sb_leading_series(cells.older), *is = sb_leading_series(cells.newer);
    bool comparable = !sb_diff_inputs(changes, cells.older, cells.newer) && same_conditions;
    if (!comparable)
        sb_change(changes, SB_CHANGE_NOTE, "bits were not compared, because the inputs or the device changed");
    if (is->runs <= was->runs / 2)
        sb_change(changes, SB_CHANGE_CONTEXT, "runs: %" PRIu64 " -> %" PRIu64, was->runs, is->runs);
    for (const SbOutputResult *older = was->outputs; older < was->outputs + was->output_count; older++) {
        const SbOutputResult *newer = sb_output_named(is, older->name);
        if (!newer || (comparable && newer->count < older->count)) {
            sb_change(changes, SB_CHANGE_REGRESSION, "lost coverage: %s%s is no longer an output",
                      newer ? "part of " : "", older->name);
            continue;
        }
        if (older->against_reference && !newer->against_reference)
            sb_change(changes, SB_CHANGE_REGRESSION, "lost coverage: %s no longer has a reference", older->name);
        if (comparable && newer->count == older->count) {
            diff_bits(cells, older, newer);
            diff_distributions(cells, older->name);
        }
    }
}

static SbOrigin origin_in(const SbVariantResult *variant, const SbCellResult *cell)
{
    SbOrigin origin = variant->provenance;
    if (cell->sweep.count > 0 && !cell->skipped) {
        origin.build.params = cell->params;
        origin.build.param_count = cell->param_count;
    }
    return origin;
}

/* The provenance has the params of the first cell, which with a sweep need not stand for the other result's first. */
static bool diff_params(const SbPair *pair, const SbSuccessors *successors)
{
    const SbVariantResult *older = pair->older, *newer = pair->newer;
    SbOrigin was = older->provenance, is = newer->provenance;
    for (const SbCellResult *cell = older->cells; cell < older->cells + older->cell_count; cell++) {
        bool is_exact;
        const SbCellResult *next = ran(cell) ? sb_successor(successors, cell, &is_exact) : NULL;
        if (next && ran(next)) {
            was = origin_in(older, cell);
            is = origin_in(newer, next);
            break;
        }
    }
    return sb_diff_params(pair->changes, &was, &is);
}

static const char *swept_params_text(SbPool *pool, SbSweep sweep)
{
    const char *text = "none";
    for (size_t i = 0; i < sweep.count; i++)
        text = i ? sb_pool_printf(pool, "%s, %s", text, sweep.items[i].param) : sweep.items[i].param;
    return text;
}

void sb_diff_cells(const SbPair *pair)
{
    SbChanges *changes = pair->changes;
    const SbVariantResult *older = pair->older, *newer = pair->newer;
    bool same_device = strcmp(sb_variant_device(older), sb_variant_device(newer)) == 0;
    if (!same_device)
        sb_change(changes, SB_CHANGE_CONTEXT, "device: %s -> %s", sb_variant_device(older), sb_variant_device(newer));
    sb_diff_tools(changes, &older->provenance, &newer->provenance);
    sb_diff_seed(changes, &older->provenance, &newer->provenance);
    SbSweep old_sweep = sb_variant_sweep(older), new_sweep = sb_variant_sweep(newer);
    if (!sb_sweep_same_params(old_sweep, new_sweep))
        sb_change(changes, SB_CHANGE_CONTEXT, "swept: %s -> %s", swept_params_text(changes->pool, old_sweep),
                  swept_params_text(changes->pool, new_sweep));
    g_autoptr(SbPool) scratch = sb_pool_new();
    SbSuccessors successors = sb_successors(scratch, older, newer);
    bool same_params = !diff_params(pair, &successors);
    diff_tolerances(pair);
    /* The fault is what matters, and how far a run got before it is chance. */
    if (newer->verdict == SB_VERDICT_ERROR && (older->verdict != SB_VERDICT_ERROR || pair->same_sources))
        return;
    diff_checks(pair, pair->same_sources && same_params);
    /* A program chooses the inputs of its launches, so their bits are compared only by `trace --record`. */
    if (!sb_has_matrix(older))
        return;
    for (const SbCellResult *cell = older->cells; cell < older->cells + older->cell_count; cell++) {
        if (!ran(cell))
            continue;
        bool is_exact;
        Cells cells = {pair, cell, sb_successor(&successors, cell, &is_exact),
                       sb_cell_text(changes->pool, cell, pair->names_devices)};
        const char *skipped = cells.newer ? cells.newer->skipped : NULL;
        if (cells.newer && ran(cells.newer))
            diff_outputs(cells, same_device && same_params && is_exact);
        else
            sb_change(changes, SB_CHANGE_REGRESSION, "lost coverage: %s no longer runs%s%s", cells.name,
                      skipped ? ": " : "", skipped ? skipped : "");
    }
}
