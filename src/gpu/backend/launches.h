/* A cell's launches, bound to a loaded module and to buffers on the device. */
#pragma once

#include "gpu/backend/buffers.h"

typedef struct {
    const SbLaunch *launch;
    CUfunction function;
    void **parameters;
} SbBoundLaunch;

/* The launch's kernel in `module`, allowed the shared memory that it asks for. */
bool sb_launch_function(SbGpu *gpu, const SbCell *cell, const SbLaunch *launch, CUmodule module, CUfunction *function,
                        GError **error);
/* One per launch of `cell`, in `pool`. */
SbBoundLaunch *sb_launches_bind(SbPool *pool, SbGpu *gpu, const SbCell *cell, CUmodule module, const SbBuffers *buffers,
                                GError **error);
/* Once, whatever its `repeat`. */
CUresult sb_launch_enqueue(SbGpu *gpu, const SbBoundLaunch *bound);
/* Says what failed: `result` is from sb_launch_enqueue of `bound`, or from the stream if `bound` is NULL. */
void sb_launch_report(SbGpu *gpu, const SbJob *job, const SbCell *cell, const SbBoundLaunch *bound, CUresult result,
                      SbOutcome *outcome);
