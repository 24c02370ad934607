/* Gives jobs their code, and checks every launch against its kernel's signature. */
#pragma once

#include "model/device.h"
#include "model/job.h"

/* Compiles each distinct build once, in parallel, through the cache; then packs arguments and fills in provenance.
 * A compiler's complaint goes to the job's `failures`. Any other reason why `jobs[i]` cannot run, such as a wrong
 * argument, sets `errors[i]`. A cell whose code the device cannot run becomes skipped. What is added lives in `pool`.
 */
void sb_compile_jobs(SbPool *pool, SbJob *const *jobs, size_t count, const SbDevice *device, GError **errors);
