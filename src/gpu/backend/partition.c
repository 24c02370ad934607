#include "gpu/backend/partition.h"

#if SB_HAS_GREEN_CONTEXTS

/* Ignoring which SMs are scheduled together gives finer steps, but leaves no room for clusters. */
static bool make_context(SbGpu *gpu, uint32_t wanted, bool has_clusters, SbPartition *partition)
{
    CUdevResource all, part;
    CUdevResourceDesc description;
    unsigned groups = 1, flags = has_clusters ? 0 : CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING;
    if (!SB_GPU(gpu, NULL, cuDeviceGetDevResource, gpu->handle, &all, CU_DEV_RESOURCE_TYPE_SM) ||
        !SB_GPU(gpu, NULL, cuDevSmResourceSplitByCount, &part, &groups, &all, NULL, flags, wanted) || groups != 1 ||
        !SB_GPU(gpu, NULL, cuDevResourceGenerateDesc, &description, &part, 1) ||
        !SB_GPU(gpu, NULL, cuGreenCtxCreate, &partition->context, description, gpu->handle,
                CU_GREEN_CTX_DEFAULT_STREAM))
        return false;
    partition->sms = part.sm.smCount;
    return true;
}

bool sb_partition_enter(SbGpu *gpu, uint32_t wanted, bool has_clusters, SbPartition *partition, GError **error)
{
    const SbPartition whole = {.sms = (uint32_t)gpu->device.sm_count};
    *partition = whole;
    /* The newest of the functions. */
    if (wanted >= whole.sms || !gpu->driver.cuGreenCtxStreamCreate ||
        !make_context(gpu, wanted, has_clusters, partition)) {
        *partition = whole;
        return true;
    }
    CUstream confined;
    if (!SB_GPU(gpu, error, cuStreamSynchronize, gpu->stream) ||
        !SB_GPU(gpu, error, cuGreenCtxStreamCreate, &confined, partition->context, CU_STREAM_NON_BLOCKING, 0))
        return false;
    partition->usual_stream = gpu->stream;
    gpu->stream = confined;
    return true;
}

void sb_partition_leave(SbGpu *gpu, SbPartition *partition)
{
    if (partition->usual_stream) {
        /* Later cells read the snapshots that were copied on it. */
        SB_GPU_RELEASE(gpu, cuStreamSynchronize, gpu->stream);
        SB_GPU_RELEASE(gpu, cuStreamDestroy, gpu->stream);
        gpu->stream = partition->usual_stream;
    }
    SB_GPU_RELEASE(gpu, cuGreenCtxDestroy, partition->context);
    *partition = (SbPartition){0};
}

#else

bool sb_partition_enter(SbGpu *gpu, G_GNUC_UNUSED uint32_t wanted, G_GNUC_UNUSED bool has_clusters,
                        SbPartition *partition, G_GNUC_UNUSED GError **error)
{
    *partition = (SbPartition){.sms = (uint32_t)gpu->device.sm_count};
    return true;
}

void sb_partition_leave(G_GNUC_UNUSED SbGpu *gpu, SbPartition *partition)
{
    *partition = (SbPartition){0};
}

#endif
