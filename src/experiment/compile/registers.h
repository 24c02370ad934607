/* PTX does not say how many registers a thread takes, and they limit how many blocks are resident. That decides whether
 * blocks that wait for each other can finish, so for such kernels ptxas is asked. */
#pragma once

#include "model/job.h"

/* Gives each cell whose blocks may wait a copy of its code, in `pool`, whose kernels have their `registers`. Jobs with
 * an error or a failure are left out, and so is code that ptxas is missing for or refuses. */
void sb_count_registers(SbPool *pool, SbJob *const *jobs, size_t count, GError *const *errors);
