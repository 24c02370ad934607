// out[bin[i]] += x[i], but for the first `dropped` items.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

typedef float f32;
typedef __half f16;
typedef __nv_bfloat16 bf16;

template <class T> __global__ void scatter(const T *x, const int *bin, T *out, int n, int dropped)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= dropped && i < n)
        atomicAdd(out + bin[i], x[i]);
}

template <class T> __global__ void scatter_in_double(const T *x, const int *bin, double *sums, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        atomicAdd(sums + bin[i], double(float(x[i])));
}

template <class T> __global__ void round_sums(const double *sums, T *out, int outputs)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < outputs)
        out[i] = T(sums[i]);
}
