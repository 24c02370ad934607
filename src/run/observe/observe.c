/* A job from start to end: the reference, every cell's plain runs, then every cell's disturbed runs. */

#include "run/observe/observe.h"

#include "run/observe/matrix.h"

static void matrix_clear(SbMatrix *matrix)
{
    for (size_t i = 0; i < matrix->output_count; i++) {
        g_clear_pointer(&matrix->expectations[i].want, sb_snapshot_unref);
        g_clear_pointer(&matrix->expectations[i].worst_got, g_bytes_unref);
        g_clear_pointer(&matrix->expectations[i].worst_want, g_bytes_unref);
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
    bool ok = !reference || (sb_observer_load(observer, reference, SB_ROLE_HELPER, error) &&
                             sb_observer_run(observer, (SbBatch){.count = 1}, error));
    for (size_t i = 0; ok && i < matrix->output_count; i++) {
        SbExpectation *expectation = &matrix->expectations[i];
        const SbBuffer *buffer = &sb_first_cell(observer->job)->buffers[expectation->buffer];
        /* A reference says nothing of an output that it cannot reach. */
        bool computed = reference && sb_cell_reaches(reference, expectation->buffer);
        expectation->is_reference = buffer->expected || computed;
        if (buffer->expected)
            expectation->want = sb_snapshot_upload(observer, buffer, buffer->expected, error);
        else if (computed)
            expectation->want = sb_snapshot_take(observer, 0, expectation->buffer, error);
        ok = expectation->want || !expectation->is_reference;
    }
    if (reference)
        sb_observer_unload(observer);
    return ok;
}

bool sb_matrix_run_series(SbMatrix *matrix, SbActiveSeries *active, double seconds, SbSeries *series, GError **error)
{
    enum { FEWEST_RUNS = 12 };
    const SbJob *job = matrix->observer.job;
    const SbRunner *runner = matrix->observer.runner;
    int64_t deadline = seconds > 0 ? g_get_monotonic_time() + (int64_t)(seconds * G_USEC_PER_SEC) : INT64_MAX;
    bool intact = true;
    if (!sb_series_advance(active, job->runs, deadline, error) ||
        !sb_series_advance(active, MIN(job->runs, FEWEST_RUNS), INT64_MAX, error) ||
        (matrix->extra_seconds > 0 && !matrix->found_difference &&
         !sb_series_await_difference(active, matrix->extra_seconds, &matrix->found_difference, error)) ||
        (runner->backend->check_inputs && !runner->backend->check_inputs(runner->state, &intact, error)))
        return false;
    matrix->found_difference &= intact;
    return !intact || sb_series_finish(active, series, error);
}

static double extra_seconds_per_series(const SbJob *job)
{
    size_t series = 0;
    for (size_t i = 0; i < job->cell_count; i++)
        series += job->cells[i].skipped ? 0 : !job->method.skips_plain + job->method.disturbs;
    return job->method.until_seconds / (double)MAX(series, 1);
}

bool sb_observe(SbPool *pool, const SbRunner *runner, const SbJob *job, SbVariantResult *variant, GError **error)
{
    variant->cells = SB_NEW(pool, SbCellResult, job->cell_count);
    variant->cell_count = job->cell_count;

    g_auto(SbMatrix) matrix = {.observer = sb_observer(pool, runner, job, variant),
                               .extra_seconds = extra_seconds_per_series(job)};
    const SbCell *first = sb_first_cell(job);
    for (uint32_t i = 0; i < first->buffer_count; i++)
        if (first->buffers[i].output_count)
            SB_APPEND(pool, matrix.expectations, matrix.output_count)->buffer = i;
    matrix.anchors = SB_NEW(pool, SbSnapshot *, job->cell_count * matrix.output_count);
    sb_matrix_align(&matrix);

    g_autoptr(GError) failure = NULL;
    bool ok = take_references(&matrix, &failure);
    ok = ok && (job->method.skips_plain || sb_matrix_run_plain(&matrix, &failure));
    if (ok && job->method.disturbs)
        sb_matrix_disturb(&matrix, &failure);

    for (SbExpectation *expectation = matrix.expectations; expectation < matrix.expectations + matrix.output_count;
         expectation++) {
        if (expectation->tolerance.output)
            *SB_APPEND(pool, variant->tolerances, variant->tolerance_count) = expectation->tolerance;
        if (expectation->worst_want)
            *SB_APPEND(pool, variant->kept, variant->kept_count) =
                (SbWorstOutput){expectation->tolerance.output, first->buffers[expectation->buffer].type,
                                sb_pool_own_bytes(pool, g_steal_pointer(&expectation->worst_got)),
                                sb_pool_own_bytes(pool, g_steal_pointer(&expectation->worst_want))};
    }
    if (!failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

bool sb_observe_bare(SbPool *pool, const SbRunner *runner, const SbJob *job, SbVariantResult *variant, GError **error)
{
    SbObserver observer = sb_observer(pool, runner, job, variant);
    bool ok = true;
    for (; ok && observer.cell_index < job->cell_count; observer.cell_index++) {
        SbCell cell = job->cells[observer.cell_index];
        if (cell.skipped)
            continue;
        g_autofree SbBuffer *buffers = cell.buffers = g_memdup2(cell.buffers, cell.buffer_count * sizeof *buffers);
        for (size_t i = 0; i < cell.buffer_count; i++)
            buffers[i].output_count = 0;
        ok = sb_observer_load(&observer, &cell, SB_ROLE_BARE, error) &&
             sb_observer_run(&observer, (SbBatch){.count = 1}, error);
        sb_observer_unload(&observer);
    }
    return ok || sb_findings_have(&variant->findings, SB_KIND_FAULT);
}
