/* For each axis, a cell is compared with the first cell that differs from it on that axis alone. */
#include <inttypes.h>

#include "run/observe/matrix.h"

static bool share_line(const SbCell *a, const SbCell *b, size_t varied)
{
    SbCoordinates here = sb_cell_coordinates(a), there = sb_cell_coordinates(b);
    return !a->skipped && !b->skipped && sb_coordinates_in_line(&here, &there, varied);
}

/* The first cell that differs from `cell` on one axis alone; the cell itself if none comes before it. */
static uint32_t anchor_of(const SbJob *job, uint32_t cell, size_t varied)
{
    uint32_t anchor = 0;
    while (anchor < cell && !share_line(&job->cells[anchor], &job->cells[cell], varied))
        anchor++;
    return anchor;
}

static bool is_anchor_after(const SbJob *job, uint32_t anchor, uint32_t finished)
{
    for (uint32_t later = finished + 1; later < job->cell_count; later++)
        for (size_t axis = 0; axis < sb_axis_count; axis++)
            if (share_line(&job->cells[anchor], &job->cells[later], axis) && anchor_of(job, later, axis) == anchor)
                return true;
    return false;
}

static bool compare_neighbours(SbMatrix *matrix, size_t output, const SbOutputTracker *tracker, SbOutputResult *result,
                               GError **error)
{
    const SbObserver *observer = &matrix->observer;
    for (size_t axis = 0; axis < sb_axis_count; axis++) {
        uint32_t cell = anchor_of(observer->job, observer->cell_index, axis);
        const SbSnapshot *anchor = matrix->anchors[cell * matrix->output_count + output];
        if (!anchor || sb_axes[axis].kind == SB_AXIS_DEVICE || anchor->count != result->count ||
            sb_digest_equal(anchor->digest, tracker->first->digest))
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
    for (size_t i = 0; i < matrix->output_count; i++)
        matrix->anchors[current * matrix->output_count + i] = sb_snapshot_ref(active->trackers[i].first);
    for (uint32_t cell = 0; cell <= current; cell++) {
        SbSnapshot **anchors = &matrix->anchors[cell * matrix->output_count];
        if (anchors[0] && !is_anchor_after(matrix->observer.job, cell, current))
            for (size_t i = 0; i < matrix->output_count; i++)
                g_clear_pointer(&anchors[i], sb_snapshot_unref);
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
