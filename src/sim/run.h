/* One run of an experiment's cell, on a device of its own. */
#pragma once

#include "sim/coverage.h"
#include "sim/device/device.h"
#include "sim/device/module.h"
#include "sim/race/racing_reads.h"

/* A cell whose kernels are decoded. Immutable, so the runs of a batch share it. */
typedef struct {
    const SbJob *job;
    const SbCell *cell;
    const SbImage *image;
    const SbDecodedKernel **kernels; /* by launch */
    const void **contents;           /* see buffers.h */
    const struct SbMirror *mirror;   /* in place of those, for a launch of a program */
} SbDecodedCell;

/* `image` is that of the cell's code. The result lives in `pool`. */
const SbDecodedCell *sb_decode_cell(SbPool *pool, SbImage *image, const SbJob *job, const SbCell *cell, GError **error);

/* How much of the cell's work a run does. In the last two, each launch gets its share of the time, and the next one
 * follows even if it was cut short. */
typedef enum {
    SB_RUN_WHOLE,
    SB_RUN_SAMPLE, /* what the skipped blocks might have written is unknown, and a launch stops where it depends on that
                    */
    SB_RUN_ESTIMATE, /* only the cost counts, and no launch is repeated */
} SbRunExtent;

typedef struct {
    uint64_t number;
    SbRunExtent extent;
    bool checks;
    const uint64_t *poisons; /* one per buffer; with NULL, buffers without a value are left zero */
    clockid_t clock;
    double deadline;
    uint64_t memory_limit;
    uint64_t most_steps;              /* 0 for no limit */
    const bool *written;              /* by buffer: an earlier run wrote it; may be NULL */
    const struct SbCellRun *replayed; /* if set, this run stops where that one did, and taints its racing reads */
    bool follows_inputs;              /* in place of the checks */
    SbProgressSink progress;
} SbRunRequest;

/* How far a launch got, the last time that it was made. */
typedef struct {
    const SbLaunch *launch;
    uint64_t blocks_started, blocks_finished;
    double seconds;
    uint64_t memory;       /* bytes that it added for good, such as shadows */
    uint64_t times_sliced; /* the first so many; see execute/slices.h */
    bool is_interleaved;   /* it has been made in the usual way too */
} SbLaunchProgress;

typedef struct SbCellRun {
    const SbDecodedCell *decoded;
    SbSimDevice *device;
    SbModule *module;
    SbRegion **buffers;
    SbChecker undefined, influence; /* zero without `checks` */
    SbChecker dataflow;             /* zero without `follows_inputs` */
    SbLaunchProgress *launches;     /* those that were begun */
    size_t launch_count;
    SbExecuted *executed;
    bool *written;        /* by buffer */
    SbRunRequest request; /* it borrows the poisons */
    uint64_t *stops;      /* the steps at which launches were cut short */
    size_t stop_count;

    /* See unused_reads.h. */
    SbRacingReads *racing_reads;
    GHashTable *used_loads, *excused; /* operations; indices of findings */
} SbCellRun;

/* Makes the launches. The device's state says how that ended, and what was found. */
SbCellRun *sb_cell_run(const SbDecodedCell *decoded, const SbRunRequest *request);
void sb_cell_run_free(SbCellRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SbCellRun, sb_cell_run_free)

/* The parts of sb_cell_run that steps.c holds. The second cuts outputs to their lengths after a whole run, and checks
 * that they were written. */
void sb_run_steps(SbCellRun *run, SbCellSteps steps);
void sb_run_finish_outputs(SbCellRun *run);

/* Copies of the outputs, by buffer, that live in `pool`. NULL if there is no room. */
const void **sb_run_keep_outputs(SbPool *pool, const SbCellRun *run);
/* Reports the atomics that explain how the outputs differ from `others`, or with NULL any that reach them. It reports
 * none if the run found a defect, which is the better explanation. */
void sb_run_blame_atomics(const SbCellRun *run, const void *const *others);
/* Adds the run's findings, with those that are excused as notes, and less each note on sites that also have a race. */
void sb_run_collect(SbPool *pool, const SbCellRun *run, SbFindings *findings);
/* The `why` of an excused race. */
extern const char sb_read_reaches_nothing[];
/* The bytes that runs may take together. */
uint64_t sb_run_memory(void);
