/* A job from start to end: the reference, every cell's plain runs, then every cell's disturbed runs. */

#include "run/observe/observe.h"

#include "run/observe/matrix.h"

static void matrix_clear(SbMatrix *matrix)
{
    for (size_t i = 0; i < matrix->output_count; i++) {
        g_clear_pointer(&matrix->standards[i].want, sb_snapshot_unref);
        g_clear_pointer(&matrix->standards[i].worst_got, g_bytes_unref);
        g_clear_pointer(&matrix->standards[i].worst_want, g_bytes_unref);
    }
    for (size_t i = 0; i < matrix->observer.job->cell_count * matrix->output_count; i++)
        g_clear_pointer(&matrix->anchors[i], sb_snapshot_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SbMatrix, matrix_clear)

static bool take_references(SbMatrix *matrix, GError **error)
{
    SbObserver *observer = &matrix->observer;
    const SbCell *reference = observer->job->reference;
    observer->evidence = "reference";
    bool going = !reference || (sb_observer_load(observer, reference, SB_ROLE_HELPER, error) &&
                                sb_observer_run(observer, (SbBatch){.count = 1}, error));
    for (size_t i = 0; going && i < matrix->output_count; i++) {
        SbStandard *standard = &matrix->standards[i];
        const SbBuffer *buffer = &sb_first_cell(observer->job)->buffers[standard->buffer];
        /* A reference says nothing of an output that it cannot reach. */
        bool computed = reference && sb_cell_reaches(reference, standard->buffer);
        standard->is_reference = buffer->expected || computed;
        if (buffer->expected)
            standard->want = sb_snapshot_upload(observer, buffer, buffer->expected, error);
        else if (computed)
            standard->want = sb_snapshot_take(observer, 0, standard->buffer, error);
        going = standard->want || !standard->is_reference;
    }
    if (reference)
        sb_observer_unload(observer);
    return going;
}

bool sb_matrix_run_series(SbMatrix *matrix, SbRunning *running, double seconds, SbSeries *series, GError **error)
{
    enum { FEWEST_RUNS = 12 };
    const SbJob *job = matrix->observer.job;
    const SbRunner *runner = matrix->observer.runner;
    int64_t deadline = seconds > 0 ? g_get_monotonic_time() + (int64_t)(seconds * G_USEC_PER_SEC) : INT64_MAX;
    bool intact = true;
    if (!sb_running_advance(running, job->runs, deadline, error) ||
        !sb_running_advance(running, MIN(job->runs, FEWEST_RUNS), INT64_MAX, error) ||
        (matrix->overtime > 0 && !matrix->has_news &&
         !sb_running_await_news(running, matrix->overtime, &matrix->has_news, error)) ||
        (runner->backend->check_inputs && !runner->backend->check_inputs(runner->state, &intact, error)))
        return false;
    matrix->has_news &= intact;
    return !intact || sb_running_finish(running, series, error);
}

static double overtime_per_series(const SbJob *job)
{
    size_t series = 0;
    for (size_t i = 0; i < job->cell_count; i++)
        series += job->cells[i].skipped ? 0 : !job->method.skips_plain + job->method.disturbs;
    return job->method.until_seconds / (double)MAX(series, 1);
}

bool sb_observe(SbPool *pool, const SbRunner *runner, const SbJob *job, SbVariantResult *record, GError **error)
{
    record->cells = SB_NEW(pool, SbCellResult, job->cell_count);
    record->cell_count = job->cell_count;

    g_auto(SbMatrix) matrix = {.observer = sb_observer(pool, runner, job, record),
                               .overtime = overtime_per_series(job)};
    const SbCell *first = sb_first_cell(job);
    for (uint32_t i = 0; i < first->buffer_count; i++)
        if (first->buffers[i].output_count)
            SB_APPEND(pool, matrix.standards, matrix.output_count)->buffer = i;
    matrix.anchors = SB_NEW(pool, SbSnapshot *, job->cell_count * matrix.output_count);

    g_autoptr(GError) failure = NULL;
    bool going = take_references(&matrix, &failure);
    going = going && (job->method.skips_plain || sb_matrix_run_plain(&matrix, &failure));
    if (going && job->method.disturbs)
        sb_matrix_disturb(&matrix, &failure);

    for (SbStandard *standard = matrix.standards; standard < matrix.standards + matrix.output_count; standard++) {
        if (standard->tolerance.output)
            *SB_APPEND(pool, record->tolerances, record->tolerance_count) = standard->tolerance;
        if (standard->worst_want)
            *SB_APPEND(pool, record->kept, record->kept_count) =
                (SbKept){standard->tolerance.output, first->buffers[standard->buffer].type,
                         sb_pool_own_bytes(pool, g_steal_pointer(&standard->worst_got)),
                         sb_pool_own_bytes(pool, g_steal_pointer(&standard->worst_want))};
    }
    if (!failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

bool sb_observe_bare(SbPool *pool, const SbRunner *runner, const SbJob *job, SbVariantResult *record, GError **error)
{
    SbObserver observer = sb_observer(pool, runner, job, record);
    bool going = true;
    for (; going && observer.cell_index < job->cell_count; observer.cell_index++) {
        SbCell cell = job->cells[observer.cell_index];
        if (cell.skipped)
            continue;
        g_autofree SbBuffer *buffers = cell.buffers = g_memdup2(cell.buffers, cell.buffer_count * sizeof *buffers);
        for (size_t i = 0; i < cell.buffer_count; i++)
            buffers[i].output_count = 0;
        going = sb_observer_load(&observer, &cell, SB_ROLE_BARE, error) &&
                sb_observer_run(&observer, (SbBatch){.count = 1}, error);
        sb_observer_unload(&observer);
    }
    return going || sb_findings_have(&record->findings, SB_KIND_FAULT);
}
