// Kernels for the tests that run on both backends. The tests name lines of this file.
#include <cassert>
#include <cstdio>

#define INDEX (blockIdx.x * (size_t)blockDim.x + threadIdx.x)

__global__ void twice(const float *x, float *y, size_t n) { if (INDEX < n) y[INDEX] = 2 * x[INDEX]; }
__global__ void add_to(const float *x, float *y, size_t n) { if (INDEX < n) y[INDEX] += x[INDEX]; }
__global__ void sum(const float *x, float *total, size_t n) { if (INDEX < n) atomicAdd(total, x[INDEX]); }
__global__ void positive(const float *x, float *y, size_t n) { if (INDEX < n) { assert(x[INDEX] > 0); y[INDEX] = 1; } }
__global__ void chatty(float *y, size_t n) { if (INDEX < n) { printf("\033[2Jthread %d\n", (int)INDEX); y[INDEX] = 1; } }
__global__ void far_away(float *y) { y[(size_t)1 << 40] = 1; }
__global__ void block_size(float *y, size_t n) { if (INDEX < n) y[INDEX] = 1 + blockDim.x * 0x1p-23f; }
__global__ void negate_input(float *x, float *y, size_t n) { if (INDEX < n) y[INDEX] = x[INDEX] = -x[INDEX]; }
__global__ void fill_bytes(unsigned char *y, size_t n) { if (INDEX < n) y[INDEX] = INDEX * 7 + (INDEX == n - 1) * blockDim.x / 256; }

__device__ int launches = 5;
__constant__ float scales[4];
__global__ void count_launches(float *y) { if (INDEX == 0) y[0] = scales[2] * ++launches; }

// Ends by itself.
__global__ void slow(float *y, long long steps)
{
    float value = y[0];
    for (long long i = 0; i < steps; i++)
        value = value * 0.999f + 1;
    y[0] = value;
}

// Writes its input only in the runs whose poison is zero, which the first is not.
__global__ void rarely_writes_input(float *x, float *y, const unsigned *poison)
{
    y[0] = x[0];
    if (poison[0] == 0)
        x[0] += 1;
}

__global__ void shows_zero_poison(float *y, const unsigned *poison) { y[0] = poison[0] == 0; }

// Each block waits until all have arrived, or gives up.
__global__ void all_resident(float *y, unsigned *arrived)
{
    if (threadIdx.x != 0)
        return;
    atomicAdd(arrived, 1);
    int tries = 0;
    while (*(volatile unsigned *)arrived < gridDim.x && tries < 1 << 22)
        tries++;
    y[blockIdx.x] = tries < 1 << 22;
}

// Each block waits for the one before it, or gives up.
__global__ void in_order(float *y, unsigned *turn)
{
    if (threadIdx.x != 0)
        return;
    int tries = 0;
    while (*(volatile unsigned *)turn != blockIdx.x && tries < 1 << 20)
        tries++;
    y[blockIdx.x] = tries < 1 << 20;
    atomicAdd(turn, 1);
}
