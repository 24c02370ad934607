/* A cell's launches, bound to a loaded module and to buffers on the device. */
#pragma once

#include "gpu/backend/textures.h"

typedef struct {
    const SbLaunch *launch;
    const SbKernel *kernel;
    CUfunction function;
    void **parameters;
    SbTextures *textures; /* shared with the rest of its chain */
} SbBoundLaunch;

/* The launch's kernel in `module`, allowed the shared memory that it asks for. */
bool sb_launch_function(SbGpu *gpu, const SbCell *cell, const SbLaunch *launch, CUmodule module, CUfunction *function,
                        GError **error);
/* One per launch of `cell`, in `pool`, which must be freed while the GPU is open. */
SbBoundLaunch *sb_launches_bind(SbPool *pool, SbGpu *gpu, const SbCell *cell, CUmodule module, SbBuffers *buffers,
                                GError **error);
/* Once, whatever its `repeat`. If it `overlaps`, it may start before the kernel ahead of it in the stream has ended. */
CUresult sb_launch_enqueue(SbGpu *gpu, const SbBoundLaunch *bound, bool overlaps);
/* Says what failed: `result` is from sb_launch_enqueue of `bound`, or from the stream if `bound` is NULL. */
void sb_launch_report(SbGpu *gpu, const SbJob *job, const SbCell *cell, const SbBoundLaunch *bound, CUresult result,
                      SbOutcome *outcome);
