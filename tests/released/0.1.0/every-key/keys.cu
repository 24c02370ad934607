#include <scale.h>

struct Span {
    const int *values;
    int count;
};

__constant__ int bias[1];

__global__ void ramp(int *x, int n)
{
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        x[i] = i % 11;
}

template <int WIDTH> __global__ void scale(Span span, const float *weights, float *y, float gain, int *unused)
{
    extern __shared__ int staged[];
    int i = blockIdx.x * WIDTH + threadIdx.x;
    staged[threadIdx.x] = i < span.count ? span.values[i] * SCALE + bias[0] + OFFSET : 0;
    if (i < span.count)
        y[i] = staged[threadIdx.x] * gain + weights[i % 3];
}

__global__ void serial(const int *x, const float *weights, float *y, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = (x[i] * SCALE + bias[0] + OFFSET) * 0.5f + weights[i % 3];
}

__global__ void enqueue(int *queue, int *length)
{
    queue[atomicAdd(length, 1)] = threadIdx.x;
}

__global__ void last_writer(int *queue)
{
    queue[0] = threadIdx.x;
}
