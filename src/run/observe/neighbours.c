/* In each direction, a cell is compared with one earlier cell that differs from it in that direction alone. */
#include <inttypes.h>

#include "run/observe/matrix.h"

void sb_matrix_align(SbMatrix *matrix)
{
    SbPool *pool = matrix->observer.pool;
    const SbJob *job = matrix->observer.job;
    g_autofree SbCoordinates *cells = g_new0(SbCoordinates, job->cell_count);
    for (size_t i = 0; i < job->cell_count; i++)
        if (!job->cells[i].skipped)
            cells[i] = sb_cell_coordinates(&job->cells[i]);
    SbDirections directions = sb_directions(job->cells[0].sweep);
    for (size_t i = 0; i < directions.count; i++)
        *SB_APPEND(pool, matrix->alignments, matrix->direction_count) =
            sb_align_cells(pool, cells, job->cell_count, directions.items[i]);
    matrix->last_uses = SB_NEW(pool, uint32_t, job->cell_count);
    for (uint32_t cell = 0; cell < job->cell_count; cell++) {
        matrix->last_uses[cell] = cell;
        for (size_t i = 0; i < directions.count; i++)
            matrix->last_uses[matrix->alignments[i][cell].partner] = cell;
    }
}

static bool compare_neighbours(SbMatrix *matrix, size_t output, const SbOutputTracker *tracker, SbOutputResult *result,
                               GError **error)
{
    const SbObserver *observer = &matrix->observer;
    for (size_t direction = 0; direction < matrix->direction_count; direction++) {
        uint32_t cell = matrix->alignments[direction][observer->cell_index].partner;
        const SbSnapshot *anchor = matrix->anchors[cell * matrix->output_count + output];
        if (!anchor || anchor->count != result->count || sb_digest_equal(anchor->digest, tracker->first->digest))
            continue;
        g_autofree SbTotals *totals = g_new0(SbTotals, 1);
        if (!sb_compare_snapshots(tracker->buffer, tracker->expectation->tolerance.tolerance, tracker->first, anchor, 1,
                                  totals, error))
            return false;
        *SB_APPEND(observer->pool, result->neighbours, result->neighbour_count) =
            (SbNeighbour){cell, *sb_totals_errors(observer->pool, totals, tracker->buffer, 1)};
    }
    return true;
}

/* Outputs can be most of the device's memory, so each is dropped as soon as no later cell needs it. */
static void update_anchors(SbMatrix *matrix, const SbActiveSeries *active)
{
    uint32_t current = matrix->observer.cell_index;
    for (size_t i = 0; matrix->last_uses[current] > current && i < matrix->output_count; i++)
        matrix->anchors[current * matrix->output_count + i] = sb_snapshot_ref(active->trackers[i].first);
    for (size_t direction = 0; direction < matrix->direction_count; direction++) {
        uint32_t cell = matrix->alignments[direction][current].partner;
        for (size_t i = 0; matrix->last_uses[cell] == current && i < matrix->output_count; i++)
            g_clear_pointer(&matrix->anchors[cell * matrix->output_count + i], sb_snapshot_unref);
    }
}

/* A result per block, such as partial sums, is compared only among cells that give it one size. */
static void note_other_size(SbObserver *observer, const SbOutputTracker *tracker)
{
    const SbCell *first = sb_first_cell(observer->job);
    uint64_t count = tracker->buffer->output_count,
             first_count = first->buffers[tracker->expectation->buffer].output_count;
    if (count == first_count)
        return;
    g_autofree char *message = g_strdup_printf(
        "%s has %" PRIu64 " elements with a block of %" PRIu64 " and %" PRIu64 " with %" PRIu64
        ", so its values were %s",
        tracker->buffer->name, first_count, sb_dim_volume(first->block), count, sb_dim_volume(observer->cell->block),
        tracker->expectation->is_reference ? "compared with the reference only at the first size"
                                           : "not compared between those cells");
    sb_observer_report(
        observer, (SbSymptom){SB_SYMPTOM_SIZE_FOLLOWS_BLOCK, .subject = tracker->buffer->name, .message = message});
}

bool sb_matrix_compare_neighbours(SbMatrix *matrix, const SbActiveSeries *active, SbSeries *series, GError **error)
{
    for (size_t i = 0; i < matrix->output_count; i++) {
        note_other_size(&matrix->observer, &active->trackers[i]);
        if (!compare_neighbours(matrix, i, &active->trackers[i], &series->outputs[i], error))
            return false;
    }
    update_anchors(matrix, active);
    return true;
}
