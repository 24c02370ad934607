/* Warns if simulating a job will take long, and suggests settings that would fit. */
#pragma once

#include "run/session/session.h"

void sb_announce_simulation(const SbSession *session, const SbJob *job, double per_run);
