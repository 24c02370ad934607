// Reverses each row through shared memory. A block takes one row, and a thread reads what another warp wrote.

// The bug: nothing makes that warp write first.
__global__ void reverse_rows_unsynchronized(const float *x, float *reversed, int width)
{
    extern __shared__ float row[];
    for (int i = threadIdx.x; i < width; i += blockDim.x)
        row[i] = x[blockIdx.x * width + i];
    for (int i = threadIdx.x; i < width; i += blockDim.x)
        reversed[blockIdx.x * width + i] = row[width - 1 - i];
}

__global__ void reverse_rows(const float *x, float *reversed, int width)
{
    extern __shared__ float row[];
    for (int i = threadIdx.x; i < width; i += blockDim.x)
        row[i] = x[blockIdx.x * width + i];
    __syncthreads();
    for (int i = threadIdx.x; i < width; i += blockDim.x)
        reversed[blockIdx.x * width + i] = row[width - 1 - i];
}

__global__ void reverse_rows_directly(const float *x, float *reversed, int width)
{
    for (int i = threadIdx.x; i < width; i += blockDim.x)
        reversed[blockIdx.x * width + i] = x[blockIdx.x * width + width - 1 - i];
}
