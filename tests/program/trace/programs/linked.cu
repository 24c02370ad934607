// Built with -rdc, where functions are called and not inlined, and kernels can launch kernels.
#include "common.cuh"

__device__ float step_size = 1;

__device__ __noinline__ void step(float *x)
{
    x[INDEX] = x[INDEX] * 1.5f + step_size;
}

__device__ __noinline__ void speak()
{
    printf("the kernel speaks\n");
}

__global__ void calls(float *x)
{
    step(x);
}

__global__ void prints_in_a_callee()
{
    step_size += 1;
    speak();
}

__global__ void launches(float *x)
{
    calls<<<GRID, BLOCK>>>(x);
}

int main()
{
    float *x = zeros<float>(N);
    calls<<<GRID, BLOCK>>>(x);
    prints_in_a_callee<<<1, 1>>>();
    launches<<<1, 1>>>(x);
    show("x", x, N);
}
