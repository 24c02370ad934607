/* The plain runs. The first cell goes alone, since the others are compared with it. Where the backend has spare states,
 * the rest go several at a time, each into a result of its own; those are collected in the order of the cells, so the
 * result does not depend on how many there were. */
#include "base/parallel.h"
#include "run/observe/matrix.h"
#include "run/observe/poison_probe.h"

/* One cell that is running. Snapshots refer to its observer, so it lives in the job's pool. */
typedef struct {
    SbMatrix matrix;
    SbRunner runner;
    SbVariantResult findings;
    SbCellResult cell;
    SbActiveSeries active;
    bool ok;
    GError *error;
} CellRun;

static void run_cell(void *runs, size_t index)
{
    CellRun *run = (CellRun *)runs + index;
    SbMatrix *matrix = &run->matrix;
    SbObserver *observer = &matrix->observer;
    run->ok = sb_observer_load(observer, &observer->job->cells[observer->cell_index], SB_ROLE_SUBJECT, &run->error);
    while (run->ok && run->cell.plain.runs == 0) {
        sb_series_clear(&run->active);
        run->active = sb_series_start(observer, matrix->expectations, matrix->output_count, true);
        run->ok = sb_matrix_run_series(matrix, &run->active, 0, &run->cell.plain, &run->error);
    }
}

static bool probe_poison(SbMatrix *matrix, const SbSeries *series, GError **error)
{
    SbObserver *observer = &matrix->observer;
    if (observer->runner->backend->finds_uninitialized || sb_observer_has_explanation(observer))
        return true;
    observer->evidence = SB_EVIDENCE_POISON;
    for (size_t i = 0; i < matrix->output_count; i++)
        if (!sb_probe_poison(observer, matrix->expectations[i].buffer, &series->outputs[i], error))
            return false;
    return true;
}

static bool collect(SbMatrix *matrix, CellRun *run, GError **error)
{
    SbObserver *observer = &run->matrix.observer;
    SbVariantResult *variant = observer->variant = matrix->observer.variant;
    sb_variant_add_all(observer->pool, variant, &run->findings);
    if (!variant->printed)
        variant->printed = run->findings.printed;
    if (run->error)
        g_propagate_error(error, g_steal_pointer(&run->error));
    if (!run->ok)
        return false;

    matrix->found_difference |= run->matrix.found_difference;
    SbCellResult *cell = &variant->cells[observer->cell_index];
    *cell = run->cell;
    cell->seconds = sb_series_seconds(&run->active);
    cell->sms = observer->sms;
    return sb_matrix_compare_neighbours(&run->matrix, &run->active, &cell->plain, error) &&
           sb_matrix_keep_worst(&run->active, &cell->plain, error) && probe_poison(&run->matrix, &cell->plain, error);
}

/* Takes up to `width` cells, from `*next` on. */
static bool run_round(SbMatrix *matrix, uint32_t *next, size_t width, GError **error)
{
    const SbObserver *observer = &matrix->observer;
    const SbRunner *runner = observer->runner;
    CellRun *runs = SB_NEW(observer->pool, CellRun, width);
    size_t count = 0;
    for (; *next < observer->job->cell_count && count < width; ++*next) {
        if (observer->job->cells[*next].skipped)
            continue;
        CellRun *run = &runs[count];
        *run = (CellRun){.matrix = *matrix, .runner = *runner};
        run->runner.state = count ? runner->spare_states[count - 1] : runner->state;
        run->matrix.observer = sb_observer(observer->pool, &run->runner, observer->job, &run->findings);
        run->matrix.observer.cell_index = *next;
        run->matrix.observer.evidence =
            runner->backend->finds_uninitialized ? SB_EVIDENCE_SIMULATOR : SB_EVIDENCE_PLAIN;
        count++;
    }
    sb_parallel_for(count, run_cell, runs);

    bool ok = true;
    for (CellRun *run = runs; run < runs + count; run++) {
        ok = ok && collect(matrix, run, error);
        sb_series_clear(&run->active);
        sb_observer_unload(&run->matrix.observer);
        g_clear_error(&run->error);
    }
    return ok;
}

bool sb_matrix_run_plain(SbMatrix *matrix, GError **error)
{
    const SbObserver *observer = &matrix->observer;
    uint32_t next = 0;
    bool ok = run_round(matrix, &next, 1, error);
    while (ok && next < observer->job->cell_count)
        ok = run_round(matrix, &next, 1 + observer->runner->spare_count, error);
    observer->variant->checks.plain = ok ? SB_CHECK_DONE : SB_CHECK_REDUCED;
    return ok;
}
