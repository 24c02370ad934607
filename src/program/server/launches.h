/* Runs a process's kernels on its simulated device. */
#pragma once

#include "program/server/state.h"

/* Gives the device the launch; or reports why it cannot have it, and completes it. */
void sb_start_launch(SbProcess *process, SbOperation *operation);
/* Runs the device until its grids have ended or only spin, and completes the launches of those that have ended. */
void sb_run_launches(SbProcess *process);
/* For a call whose reply waits for work that has not run. After a while, work that cannot go on is a deadlock, and
 * ends. Returns false, since the reply is not ready before the queue has advanced. */
bool sb_give_up_if_stalled(const SbServedCall *call);
/* For a process that has ended. */
void sb_abandon_launches(SbProcess *process);

void sb_note_refused_launch(SbProcess *process, SbProgramKernel *kernel, const SbDeviceRequest *request);
