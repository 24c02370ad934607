/* The backend for real GPUs, on the driver API. A kernel's fault ruins a CUDA context for good, and only the end of the
 * process stops a kernel that hangs, so the command uses this from a worker process. */
#pragma once

#include "model/backend.h"
#include "model/device.h"

typedef struct SbGpu SbGpu;

/* 0 if the driver does not start. */
int sb_gpu_count(void);
/* The state for sb_backend_gpu, for the calling thread. On failure, `absent` tells a machine with no NVIDIA GPU from
 * one whose GPU cannot be used. */
SbGpu *sb_gpu_open(int ordinal, bool *absent, GError **error);
void sb_gpu_close(SbGpu *gpu);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SbGpu, sb_gpu_close)

/* Its texts last as long as `gpu`. */
const SbDevice *sb_gpu_device(const SbGpu *gpu);
/* After a fault or a timeout, nothing more can be run. */
bool sb_gpu_lost(const SbGpu *gpu);

extern const SbBackend sb_backend_gpu;
