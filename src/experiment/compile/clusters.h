/* Holds a launch's cluster to what its kernel asks for. */
#pragma once

#include "base/pool.h"
#include "model/job.h"

/* A launch that states no cluster gets the kernel's own. */
bool sb_link_cluster(SbPool *pool, const SbKernel *kernel, const SbCell *cell, SbLaunch *launch, GError **error);
