/* What lasts from one cell of a job to the next. */
#pragma once

#include "model/direction.h"
#include "run/observe/series.h"

typedef struct {
    SbObserver observer;
    SbExpectation *expectations; /* one per output */
    size_t output_count;
    SbSnapshot **anchors;     /* [cell][output]: the first runs that later cells are compared with */
    SbAlignment **alignments; /* [direction][cell] */
    size_t direction_count;
    uint32_t *last_uses;  /* by cell: the last one that is compared with it */
    double extra_seconds; /* seconds that each series goes on for, until one finds a new difference */
    bool found_difference;
} SbMatrix;

/* Makes the job's runs of the loaded cell, or as many as fit into `seconds` if that is not 0. Leaves `series` without
 * runs if they have to be made again. Fails as sb_observer_run does. */
bool sb_matrix_run_series(SbMatrix *matrix, SbActiveSeries *active, double seconds, SbSeries *series, GError **error);

/* Works out which cells are compared, before any runs. */
void sb_matrix_align(SbMatrix *matrix);
bool sb_matrix_compare_neighbours(SbMatrix *matrix, const SbActiveSeries *active, SbSeries *series, GError **error);

/* Fetches the runs of a finished series that are worse than any before, if the method keeps them. */
bool sb_matrix_keep_worst(const SbActiveSeries *active, const SbSeries *series, GError **error);

/* Every cell's runs of one kind. Each sets its entry in the result's `checks`. */
bool sb_matrix_run_plain(SbMatrix *matrix, GError **error);
bool sb_matrix_disturb(SbMatrix *matrix, GError **error);
