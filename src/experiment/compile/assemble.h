/* The driver compiles PTX with ptxas's defaults. Where the user's options would change those, the toolkit's ptxas makes
 * the machine code instead, as it does in their own build. */
#pragma once

#include "model/device.h"
#include "model/job.h"

/* Gives each cell that needs it a copy of its code, in `pool`, that holds the machine code. Jobs with an error or a
 * failure are left out. A complaint of ptxas goes to the job's `failures`; options that cannot be honoured set
 * `errors[i]`. */
void sb_assemble_jobs(SbPool *pool, SbJob *const *jobs, size_t count, const SbDevice *device, GError **errors);
