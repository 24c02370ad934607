/* The matrix: the reference, then each cell, held against its own first run, against `want`, and against the earlier
 * cells that differ from it in the block size alone or in the architecture alone. */
#include "observe/diagnosis.h"
#include "observe/series.h"

typedef struct {
    SbObserver observer;
    SbStandard *standards; /* one per output */
    size_t output_count;
    SbSnapshot **anchors; /* [cell][output]: the first runs that later cells are compared with */
} Matrix;

static void matrix_clear(Matrix *matrix)
{
    for (size_t i = 0; i < matrix->output_count; i++)
        g_clear_pointer(&matrix->standards[i].want, sb_snapshot_unref);
    for (size_t i = 0; i < matrix->observer.job->cell_count * matrix->output_count; i++)
        g_clear_pointer(&matrix->anchors[i], sb_snapshot_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Matrix, matrix_clear)

static bool take_references(Matrix *matrix, GError **error)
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

static bool share_line(const SbCell *a, const SbCell *b, SbAxis varied)
{
    if (a->skipped || b->skipped)
        return false;
    return varied == SB_AXIS_BLOCKS ? strcmp(a->arch, b->arch) == 0 : sb_dim_equal(a->block, b->block);
}

/* The first cell that differs from `cell` on one axis alone; the cell itself if none comes before it. */
static uint32_t anchor_of(const SbJob *job, uint32_t cell, SbAxis varied)
{
    uint32_t anchor = 0;
    while (anchor < cell && !share_line(&job->cells[anchor], &job->cells[cell], varied))
        anchor++;
    return anchor;
}

static bool is_anchor_after(const SbJob *job, uint32_t anchor, uint32_t finished)
{
    for (uint32_t later = finished + 1; later < job->cell_count; later++)
        if (anchor_of(job, later, SB_AXIS_BLOCKS) == anchor || anchor_of(job, later, SB_AXIS_ARCHS) == anchor)
            return true;
    return false;
}

static bool meet_neighbours(Matrix *matrix, size_t output, const SbWatch *watch, SbOutputRecord *record, GError **error)
{
    const SbObserver *observer = &matrix->observer;
    for (SbAxis axis = SB_AXIS_BLOCKS; axis <= SB_AXIS_ARCHS; axis++) {
        uint32_t cell = anchor_of(observer->job, observer->cell_index, axis);
        const SbSnapshot *anchor = matrix->anchors[cell * matrix->output_count + output];
        if (!anchor || anchor->count != record->count || sb_digest_equal(anchor->digest, watch->first->digest))
            continue;
        g_autofree SbTotals *totals = g_new0(SbTotals, 1);
        if (!sb_compare_snapshots(watch->buffer, watch->standard->tolerance.tolerance, watch->first, anchor, 1, totals,
                                  error))
            return false;
        *SB_APPEND(observer->pool, record->neighbours, record->neighbour_count) =
            (SbNeighbour){cell, *sb_totals_errors(observer->pool, totals, watch->buffer, 1)};
    }
    return true;
}

/* Outputs can be most of the device's memory, so each is dropped as soon as no later cell needs it. */
static void update_anchors(Matrix *matrix, const SbRunning *running)
{
    uint32_t current = matrix->observer.cell_index;
    for (size_t i = 0; i < matrix->output_count; i++)
        matrix->anchors[current * matrix->output_count + i] = sb_snapshot_ref(running->watches[i].first);
    for (uint32_t cell = 0; cell <= current; cell++) {
        SbSnapshot **anchors = &matrix->anchors[cell * matrix->output_count];
        if (anchors[0] && !is_anchor_after(matrix->observer.job, cell, current))
            for (size_t i = 0; i < matrix->output_count; i++)
                g_clear_pointer(&anchors[i], sb_snapshot_unref);
    }
}

static bool diagnose(Matrix *matrix, const SbSeries *series, GError **error)
{
    SbObserver *observer = &matrix->observer;
    if (observer->runner->backend->finds_uninitialized || sb_findings_have(&observer->record->findings, SB_KIND_DEFECT))
        return true;
    observer->evidence = "poison";
    for (size_t i = 0; i < matrix->output_count; i++)
        if (!sb_diagnose_poison(observer, matrix->standards[i].buffer, &series->outputs[i], error))
            return false;
    return true;
}

/* Leaves `record` without runs if they have to be made again. */
static bool try_cell(Matrix *matrix, SbCellRecord *record, GError **error)
{
    SbObserver *observer = &matrix->observer;
    const SbRunner *runner = observer->runner;
    g_auto(SbRunning) running = sb_running(observer, matrix->standards, matrix->output_count, true);
    bool intact = true;
    if (!sb_running_advance(&running, observer->job->runs, error) ||
        (runner->backend->check_inputs && !runner->backend->check_inputs(runner->state, &intact, error)))
        return false;
    if (!intact)
        return true;

    if (!sb_running_finish(&running, &record->plain, error))
        return false;
    record->seconds = sb_running_seconds(&running);
    for (size_t i = 0; i < matrix->output_count; i++)
        if (!meet_neighbours(matrix, i, &running.watches[i], &record->plain.outputs[i], error))
            return false;
    update_anchors(matrix, &running);
    return diagnose(matrix, &record->plain, error);
}

static bool observe_cell(Matrix *matrix, uint32_t index, GError **error)
{
    SbObserver *observer = &matrix->observer;
    SbCellRecord *record = &observer->record->cells[index];
    observer->cell_index = index;
    observer->evidence = observer->runner->backend->finds_uninitialized ? "simulator" : "plain runs";
    bool going = sb_observer_load(observer, &observer->job->cells[index], SB_ROLE_SUBJECT, error);
    while (going && record->plain.runs == 0)
        going = try_cell(matrix, record, error);
    sb_observer_unload(observer);
    return going;
}

bool sb_observe(SbPool *pool, const SbRunner *runner, const SbJob *job, SbRecord *record, GError **error)
{
    record->cells = SB_NEW(pool, SbCellRecord, job->cell_count);
    record->cell_count = job->cell_count;

    g_auto(Matrix) matrix = {.observer = sb_observer(pool, runner, job, record)};
    const SbCell *first = sb_first_cell(job);
    for (uint32_t i = 0; i < first->buffer_count; i++)
        if (first->buffers[i].output_count)
            SB_APPEND(pool, matrix.standards, matrix.output_count)->buffer = i;
    matrix.anchors = SB_NEW(pool, SbSnapshot *, job->cell_count * matrix.output_count);

    g_autoptr(GError) failure = NULL;
    bool going = take_references(&matrix, &failure);
    for (uint32_t i = 0; going && i < job->cell_count; i++)
        going = job->cells[i].skipped || observe_cell(&matrix, i, &failure);

    for (size_t i = 0; i < matrix.output_count; i++)
        if (matrix.standards[i].tolerance.output)
            *SB_APPEND(pool, record->tolerances, record->tolerance_count) = matrix.standards[i].tolerance;
    if (!failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}
