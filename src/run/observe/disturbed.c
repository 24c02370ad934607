/* A failure that the disturbance itself can cause (code that no longer loads or launches, a hang) is not blamed on
 * the kernel: it only limits the check. A failed assert or a stray access is the kernel's own. */
#include "run/observe/localize.h"
#include "run/observe/matrix.h"

static const double SECONDS_PER_CELL = 2;

typedef struct {
    SbMatrix *matrix;
    SbVariantResult *variant; /* the job's; the observer reports to a scratch one meanwhile */
    bool explained, explained_far;
} Pass;

static void limit_check(const Pass *pass, const char *detail)
{
    SbChecks *checks = &pass->variant->checks;
    if (checks->disturbance == SB_CHECK_DONE) {
        checks->disturbance = SB_CHECK_REDUCED;
        checks->disturbance_detail = detail;
    }
}

/* One explanation is enough, unless a later cell goes beyond the tolerance where the explained one did not. */
static bool explain(Pass *pass, const SbActiveSeries *active, const SbSeries *series, GError **error)
{
    for (size_t i = 0; i < series->output_count; i++) {
        const SbErrors *errors = series->outputs[i].between_runs;
        if (!errors || (errors->outside ? pass->explained_far : pass->explained))
            continue;
        pass->explained = true;
        pass->explained_far |= errors->outside > 0;
        if (!sb_localize(active->disturber, &active->trackers[i], errors, error))
            return false;
    }
    return true;
}

/* Leaves `series` without runs if they have to be made again. */
static bool run_series(Pass *pass, SbDisturber *disturber, SbSeries *series, GError **error)
{
    SbMatrix *matrix = pass->matrix;
    bool leads = disturber->job.method.skips_plain;
    g_auto(SbActiveSeries) active =
        sb_series_start(&matrix->observer, matrix->expectations, matrix->output_count, leads);
    active.disturber = disturber;
    if (!sb_matrix_run_series(matrix, &active, SECONDS_PER_CELL, series, error))
        return false;
    if (series->runs == 0)
        return true;
    if (leads && !sb_matrix_compare_neighbours(matrix, &active, series, error))
        return false;
    return sb_matrix_keep_worst(&active, series, error) && explain(pass, &active, series, error);
}

/* The findings go to `scratch`. */
static bool run_disturbed(Pass *pass, SbDisturber *disturber, SbVariantResult *scratch, SbSeries *series,
                          GError **error)
{
    SbObserver *observer = &pass->matrix->observer;
    const SbJob *job = observer->job;
    observer->job = &disturber->job;
    observer->variant = scratch;
    bool ok = sb_observer_load(observer, &disturber->cell, SB_ROLE_SUBJECT, error);
    while (ok && series->runs == 0)
        ok = run_series(pass, disturber, series, error);
    sb_observer_unload(observer);
    observer->job = job;
    observer->variant = pass->variant;
    return ok;
}

/* Moves the findings, symptoms and coverage to the job's result. Returns a fault that we may have caused, or NULL. */
static const SbFinding *move_findings(const Pass *pass, const SbVariantResult *scratch)
{
    for (size_t i = 0; i < scratch->symptom_count; i++)
        sb_variant_add_symptom(pass->matrix->observer.pool, pass->variant, scratch->symptoms[i]);
    sb_coverage_add(pass->matrix->observer.pool, &pass->variant->coverage, &scratch->coverage);
    const SbFinding *ours = NULL;
    for (const SbFinding *finding = scratch->findings.items;
         finding < scratch->findings.items + scratch->findings.count; finding++)
        if (finding->cause == SB_CAUSE_COMPILE || finding->cause == SB_CAUSE_LAUNCH ||
            finding->cause == SB_CAUSE_TIMEOUT)
            ours = finding;
        else
            sb_variant_add_finding(pass->matrix->observer.pool, pass->variant, finding);
    return ours;
}

typedef enum { CELL_DONE, CELL_NOT_REWRITTEN, CELL_LAST } CellEnd;

static CellEnd disturb_cell(Pass *pass, uint32_t index, bool rewrite, GError **error)
{
    SbObserver *observer = &pass->matrix->observer;
    SbPool *pool = observer->pool;
    const SbJob *job = observer->job;
    SbCellResult *result = &pass->variant->cells[index];
    g_autoptr(GError) failure = NULL;
    g_autoptr(SbDisturber) disturber = sb_disturber_new(job, &job->cells[index], rewrite, &failure);
    if (!disturber) {
        limit_check(pass, sb_pool_printf(pool, "no delays, since %s", failure->message));
        return CELL_NOT_REWRITTEN;
    }
    if (!job->cells[index].code->is_ptx)
        limit_check(pass, "no delays or shuffled blocks, since the code is not PTX");

    sb_disturber_calibrate(disturber, result->seconds);
    SbVariantResult scratch = {0};
    observer->cell_index = index;
    bool ok = run_disturbed(pass, disturber, &scratch, &result->disturbed, error);
    if (ok)
        result->sms = observer->sms;

    const SbFinding *ours = move_findings(pass, &scratch);
    if (ok && result->disturbed.runs < job->runs)
        limit_check(pass, sb_pool_printf(pool, "only as many as fit into %g s a cell", SECONDS_PER_CELL));
    if (!ours)
        return ok ? CELL_DONE : CELL_LAST;
    if (ours->cause == SB_CAUSE_COMPILE && disturber->cell.original) {
        limit_check(pass, sb_pool_printf(pool, "no delays, since %s", ours->message));
        return CELL_NOT_REWRITTEN;
    }
    limit_check(pass, sb_pool_printf(pool, "stopped, since when disturbed %s", ours->message));
    /* Without plain runs, nothing else has checked the cell. */
    if (job->method.skips_plain)
        sb_variant_add_finding(pool, pass->variant, ours);
    return CELL_LAST;
}

bool sb_matrix_disturb(SbMatrix *matrix, GError **error)
{
    SbObserver *observer = &matrix->observer;
    Pass pass = {.matrix = matrix, .variant = observer->variant};
    /* What poison has explained would only be found again. */
    pass.explained = pass.explained_far = sb_observer_has_explanation(observer);
    pass.variant->checks.disturbance = SB_CHECK_DONE;
    observer->evidence = SB_EVIDENCE_DISTURBED;
    CellEnd end = CELL_DONE;
    for (uint32_t i = 0; end == CELL_DONE && i < observer->job->cell_count; i++) {
        if (!observer->job->cells[i].skipped)
            end = disturb_cell(&pass, i, true, error);
        if (end == CELL_NOT_REWRITTEN)
            end = disturb_cell(&pass, i, false, error);
    }
    return end == CELL_DONE;
}
