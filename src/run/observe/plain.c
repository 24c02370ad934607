/* The plain runs. The first cell goes alone, since the others are held against it. Where the backend has spare states,
 * the rest go several at a time, each into a record of its own; those are taken over in the order of the cells, so the
 * result does not depend on how many there were. */
#include "base/parallel.h"
#include "run/observe/diagnosis.h"
#include "run/observe/matrix.h"

/* One cell at work. Snapshots refer to its observer, so it lives in the job's pool. */
typedef struct {
    SbMatrix matrix;
    SbRunner runner;
    SbVariantResult findings;
    SbCellResult cell;
    SbRunning running;
    bool going;
    GError *error;
} Lane;

static void run_lane(void *lanes, size_t index)
{
    Lane *lane = (Lane *)lanes + index;
    SbMatrix *matrix = &lane->matrix;
    SbObserver *observer = &matrix->observer;
    lane->going =
        sb_observer_load(observer, &observer->job->cells[observer->cell_index], SB_ROLE_SUBJECT, &lane->error);
    while (lane->going && lane->cell.plain.runs == 0) {
        sb_running_clear(&lane->running);
        lane->running = sb_running(observer, matrix->standards, matrix->output_count, true);
        lane->going = sb_matrix_run_series(matrix, &lane->running, 0, &lane->cell.plain, &lane->error);
    }
}

static bool diagnose(SbMatrix *matrix, const SbSeries *series, GError **error)
{
    SbObserver *observer = &matrix->observer;
    if (observer->runner->backend->finds_uninitialized || sb_observer_has_explanation(observer))
        return true;
    observer->evidence = SB_EVIDENCE_POISON;
    for (size_t i = 0; i < matrix->output_count; i++)
        if (!sb_diagnose_poison(observer, matrix->standards[i].buffer, &series->outputs[i], error))
            return false;
    return true;
}

static bool take_over(SbMatrix *matrix, Lane *lane, GError **error)
{
    SbObserver *observer = &lane->matrix.observer;
    SbVariantResult *record = observer->record = matrix->observer.record;
    sb_variant_add_all(observer->pool, record, &lane->findings);
    if (!record->printed)
        record->printed = lane->findings.printed;
    if (lane->error)
        g_propagate_error(error, g_steal_pointer(&lane->error));
    if (!lane->going)
        return false;

    matrix->has_news |= lane->matrix.has_news;
    SbCellResult *cell = &record->cells[observer->cell_index];
    *cell = lane->cell;
    cell->seconds = sb_running_seconds(&lane->running);
    return sb_matrix_meet_neighbours(&lane->matrix, &lane->running, &cell->plain, error) &&
           sb_matrix_keep_worst(&lane->running, &cell->plain, error) && diagnose(&lane->matrix, &cell->plain, error);
}

/* Takes up to `width` cells, from `*next` on. */
static bool run_wave(SbMatrix *matrix, uint32_t *next, size_t width, GError **error)
{
    const SbObserver *observer = &matrix->observer;
    const SbRunner *runner = observer->runner;
    Lane *lanes = SB_NEW(observer->pool, Lane, width);
    size_t count = 0;
    for (; *next < observer->job->cell_count && count < width; ++*next) {
        if (observer->job->cells[*next].skipped)
            continue;
        Lane *lane = &lanes[count];
        *lane = (Lane){.matrix = *matrix, .runner = *runner};
        lane->runner.state = count ? runner->spare_states[count - 1] : runner->state;
        lane->matrix.observer = sb_observer(observer->pool, &lane->runner, observer->job, &lane->findings);
        lane->matrix.observer.cell_index = *next;
        lane->matrix.observer.evidence =
            runner->backend->finds_uninitialized ? SB_EVIDENCE_SIMULATOR : SB_EVIDENCE_PLAIN;
        count++;
    }
    sb_parallel_for(count, run_lane, lanes);

    bool going = true;
    for (Lane *lane = lanes; lane < lanes + count; lane++) {
        going = going && take_over(matrix, lane, error);
        sb_running_clear(&lane->running);
        sb_observer_unload(&lane->matrix.observer);
        g_clear_error(&lane->error);
    }
    return going;
}

bool sb_matrix_run_plain(SbMatrix *matrix, GError **error)
{
    const SbObserver *observer = &matrix->observer;
    uint32_t next = 0;
    bool going = run_wave(matrix, &next, 1, error);
    while (going && next < observer->job->cell_count)
        going = run_wave(matrix, &next, 1 + observer->runner->spare_count, error);
    observer->record->checks.plain = going ? SB_CHECK_DONE : SB_CHECK_REDUCED;
    return going;
}
