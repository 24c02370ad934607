/* Confines the backend's work to some of the GPU's SMs, with a green context. */
#pragma once

#include "gpu/backend/context.h"

typedef struct {
    uint32_t sms;                  /* that kernels can run on */
    struct CUgreenCtx_st *context; /* NULL if they have the whole GPU */
    CUstream usual_stream;
} SbPartition;

/* Replaces the GPU's stream by one that has `wanted` SMs, or the next larger number that the driver offers. Where it
 * offers none, the work keeps the whole GPU, which is no error. */
bool sb_partition_enter(SbGpu *gpu, uint32_t wanted, bool has_clusters, SbPartition *partition, GError **error);
void sb_partition_leave(SbGpu *gpu, SbPartition *partition);
