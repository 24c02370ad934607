/* One request on one device: its experiments, and which of their variants it is to check. */
#pragma once

#include "experiment/spec/experiment.h"
#include "run/session/machine.h"
#include "run/session/request.h"

typedef struct {
    SbPool *pool;
    SbSessionRequest request;
    SbResult *result; /* shared with the sessions on other devices */
    const SbExperiment **experiments;
    size_t experiment_count;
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

/* Loads the experiments; none, if the request names something that they lack. False, after saying so, if an output
 * would replace one of their files: nothing must then be written. */
bool sb_session_load(SbSession *session);
/* The same for the headers that a compiled job turned out to include. */
bool sb_session_protect_headers(const SbSession *session, const SbJob *job, GError **error);

/* Of the experiments and the options that say what to check; the same on every machine. */
SbDigest sb_session_digest(const SbSession *session);
/* Whether --variant and `part` leave it in. */
bool sb_session_wants(const SbSession *session, SbShard part, const SbExperiment *experiment, size_t variant);
