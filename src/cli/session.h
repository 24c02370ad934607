/* One `samebits run` on one device, from its options to its result. */
#pragma once

#include "machine.h"
#include "options.h"

typedef struct {
    SbPool *pool;
    SbRunOptions options;
    SbResult *result; /* shared with the sessions on other devices */
    const SbExperiment **experiments;
    size_t experiment_count;
    const char *journal; /* its folder; may be NULL */

    int ordinal;
    SbMachine machine;
} SbSession;

typedef struct {
    const SbExperiment *experiment;
    size_t variant;
    SbJob *job;
    const char *save_stem; /* how the paths of its --save files start */
} SbTask;

/* Tells the user now, and the result's readers later, why a part of the job is missing. Clears `error`, which need
 * not be set. */
void sb_session_problem(const SbSession *session, GError **error);

/* Loads the experiments; none, if the options name something that they lack. False, after saying so, if an output would
 * replace one of their files: nothing must then be written. */
bool sb_session_load(SbSession *session);
bool sb_session_protect_experiments(const SbSession *session, GError **error);
bool sb_session_protect_headers(const SbSession *session, const SbJob *job, GError **error);
/* Of the experiments and the options that say what to check; the same on every machine. */
SbDigest sb_session_digest(const SbSession *session);
/* Whether --variant and `part` leave it in. */
bool sb_session_wants(const SbSession *session, SbShard part, const SbExperiment *experiment, size_t variant);

/* Plans and compiles everything, so that every mistake is reported before anything runs. Opens the machine.
 * Returns the tasks that can go ahead; the caller owns the array. NULL is as false is for sb_session_load.
 * `first_device` names the device of the session that was prepared first; NULL for that one. */
GArray *sb_session_prepare(SbSession *session, const char *first_device);

/* Runs one job, unless the journal has it, and gives its judged record. `place` is such as "3/12", for the progress
 * line. If only --save failed, it returns true and sets `error`. */
bool sb_session_examine(SbSession *session, const SbTask *task, const char *place, SbRecord *record, bool *resumed,
                        GError **error);

/* Adds what the backends do not know: provenance, policy, and each cell's name and inputs. */
void sb_session_describe(const SbSession *session, SbPool *pool, const SbJob *job, SbRecord *record);
/* Spells the sites' paths as the user would. Only then can the findings of two witnesses be matched. */
void sb_resolve_sites(SbPool *pool, SbRecord *record);
/* Gives each finding the text of its sites' lines, and a command that shows it again. */
void sb_session_annotate(const SbSession *session, SbPool *pool, const SbJob *job, SbRecord *record);

/* Warns if simulating the job will take long, with settings that would fit. */
void sb_announce_simulation(const SbJob *job, double per_run);

/* Sets the task's `save_stem`. Fails if one of its files would replace something that must stay. */
bool sb_save_plan(const SbSession *session, SbTask *task, GError **error);
bool sb_save_worst(const SbTask *task, const SbRecord *record, GError **error);
