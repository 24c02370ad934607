/* The contents of buffers, which are made only while a job runs, because they can be large. */
#pragma once

#include "model/job.h"

/* Sets `data` and `expected` in every cell and in the reference. Buffers with the same contents share one GBytes.
 * Call sb_inputs_release afterwards, after a failure too. */
bool sb_inputs_load(SbJob *job, GError **error);
void sb_inputs_release(SbJob *job);
