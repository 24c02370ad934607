#include <cuda_fp16.h>

// The sum of each row, as `splits` sums that are then added.
__global__ void split_sum(const float *x, float *y, int columns, int splits)
{
    float total = 0;
    for (int split = 0; split < splits; split++) {
        float part = 0;
        for (int i = split; i < columns; i += splits)
            part += x[blockIdx.x * columns + i];
        total += part;
    }
    y[blockIdx.x] = total;
}

__global__ void count_up(int *y, int from, int to, int first)
{
    for (int i = from + threadIdx.x; i < to; i += blockDim.x)
        y[i] = first + i - from;
}

__global__ void count_sms(unsigned *y)
{
    asm("mov.u32 %0, %%nsmid;" : "=r"(*y));
}

// With `whole_tiles`, it drops the elements past the last multiple of the block size.
__global__ void narrow_sum(const __half *x, __half *y, int n, int whole_tiles)
{
    __shared__ float parts[64];
    float part = 0;
    for (int i = threadIdx.x; i < (whole_tiles ? n / blockDim.x * blockDim.x : n); i += blockDim.x)
        part += __half2float(x[i]);
    parts[threadIdx.x] = part;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int i = 1; i < blockDim.x; i++)
            part += parts[i];
        *y = __float2half(part);
    }
}
