/* One `samebits run`, from its options to its result. */
#pragma once

#include "machine.h"
#include "options.h"

typedef struct {
    SbPool *pool;
    SbRunOptions options;
    SbMachine machine;
    SbResult result;
} SbSession;

typedef struct {
    const SbExperiment *experiment;
    size_t variant;
    SbJob *job;
} SbTask;

/* Tells the user now, and the result's readers later, why a part of the job is missing. */
void sb_session_problem(SbSession *session, const GError *error);

/* Loads, plans and compiles everything, so that every mistake is reported before anything runs. Opens the machine.
 * Returns the tasks that can go ahead; the caller owns the array. */
GArray *sb_session_prepare(SbSession *session);

/* Runs one job, and gives its judged record. `place` is such as "3/12", for the progress line. */
bool sb_session_examine(SbSession *session, const SbTask *task, const char *place, SbRecord *record, GError **error);

/* Adds what the backends do not know: provenance, policy, and each cell's name and inputs. */
void sb_session_describe(const SbSession *session, const SbJob *job, SbRecord *record);
/* Spells the sites' paths as the user would, and quotes their lines. */
void sb_session_quote_sources(const SbSession *session, SbRecord *record);
void sb_session_add_replays(const SbSession *session, const SbJob *job, SbRecord *record);

/* Warns if simulating the job will take long, with settings that would fit. */
void sb_announce_simulation(const SbJob *job, double per_run);

bool sb_save_worst(const char *folder, const SbRecord *record, GError **error);
