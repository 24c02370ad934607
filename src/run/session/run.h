/* Runs a request on one or several devices. Each device has a thread, with a session and a worker of its own. GPUs of
 * one model share the variants. Each model runs them all, so that the models can be compared. */
#pragma once

#include "run/session/request.h"

typedef enum {
    SB_RUN_REFUSED,   /* an output would replace an input, so nothing may be written */
    SB_RUN_RESUMABLE, /* it stopped early, and the journal is still of use */
    SB_RUN_FINISHED,  /* the journal can be removed once the result is stored */
} SbRunEnd;

/* Fills the zeroed `result`, in `pool`. What could not be done is among its problems, and the listener has been told.
 */
SbRunEnd sb_run(SbPool *pool, const SbSessionRequest *request, SbResult *result);
