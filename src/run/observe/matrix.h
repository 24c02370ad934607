/* What lasts from one cell of a job to the next. */
#pragma once

#include "run/observe/series.h"

typedef struct {
    SbObserver observer;
    SbStandard *standards; /* one per output */
    size_t output_count;
    SbSnapshot **anchors; /* [cell][output]: the first runs that later cells are compared with */
    double overtime;      /* seconds that each series goes on for, until one brings news */
    bool has_news;
} SbMatrix;

/* Makes the job's runs of the loaded cell, or as many as fit into `seconds` if that is not 0. Leaves `series` without
 * runs if they have to be made again. Fails as sb_observer_run does. */
bool sb_matrix_run_series(SbMatrix *matrix, SbRunning *running, double seconds, SbSeries *series, GError **error);

bool sb_matrix_meet_neighbours(SbMatrix *matrix, const SbRunning *running, SbSeries *series, GError **error);

/* Fetches the runs of a finished series that are worse than any before, if the method keeps them. */
bool sb_matrix_keep_worst(const SbRunning *running, const SbSeries *series, GError **error);

/* Every cell's runs of one kind. Each sets its entry in the record's `checks`. */
bool sb_matrix_run_plain(SbMatrix *matrix, GError **error);
bool sb_matrix_disturb(SbMatrix *matrix, GError **error);
