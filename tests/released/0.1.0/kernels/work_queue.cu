// Collects the indices of the scores above a threshold.

// An item's place is whichever it gets: the same items every run, in another order.
__global__ void enqueue_atomic(const float *score, float threshold, int *queue, int *length, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && score[i] > threshold)
        queue[atomicAdd(length, 1)] = i;
}

// Three launches put the items in index order: count them in each warp, turn the counts into offsets, and write.
__global__ void count_by_warp(const float *score, float threshold, int *counts, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned chosen = __ballot_sync(0xffffffff, i < n && score[i] > threshold);
    if (i < n && i % 32 == 0)
        counts[i / 32] = __popc(chosen);
}

__global__ void counts_to_offsets(const int *counts, int *offsets, int *length, int warps)
{
    int sum = 0;
    for (int warp = 0; warp < warps; warp++) {
        offsets[warp] = sum;
        sum += counts[warp];
    }
    *length = sum;
}

__global__ void enqueue_at_offsets(const float *score, float threshold, const int *offsets, int *queue, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    bool wanted = i < n && score[i] > threshold;
    unsigned chosen = __ballot_sync(0xffffffff, wanted), before = (1u << i % 32) - 1;
    if (wanted)
        queue[offsets[i / 32] + __popc(chosen & before)] = i;
}

__global__ void enqueue_serial(const float *score, float threshold, int *queue, int *length, int n)
{
    int count = 0;
    for (int i = 0; i < n; i++)
        if (score[i] > threshold)
            queue[count++] = i;
    *length = count;
}
