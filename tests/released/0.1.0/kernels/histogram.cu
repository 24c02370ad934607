// Counts are integers, and integer addition is exact: here atomics cost no reproducibility.

__global__ void histogram_atomic(const unsigned char *x, unsigned *counts, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        atomicAdd(&counts[x[i]], 1);
}

// One block for each bin, so every count has one writer.
__global__ void histogram_by_bin(const unsigned char *x, unsigned *counts, int n)
{
    unsigned count = 0;
    for (int start = 0; start < n; start += blockDim.x) {
        int i = start + threadIdx.x;
        count += __syncthreads_count(i < n && x[i] == blockIdx.x);
    }
    if (threadIdx.x == 0)
        counts[blockIdx.x] = count;
}

__global__ void histogram_serial(const unsigned char *x, unsigned *counts, int n)
{
    for (int i = 0; i < n; i++)
        counts[x[i]]++;
}
