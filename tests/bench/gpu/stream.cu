// Streaming kernels: each reads one array and writes another, 16 bytes a thread.

extern "C" __global__ void steady(const float4 *x, float4 *y)
{
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    float4 v = x[i];
    y[i] = make_float4(2 * v.x, 2 * v.y, 2 * v.z, 2 * v.w);
}

// The worst case for the statistics: the clock moves nearly every element, in every run.
extern "C" __global__ void restless(const float4 *x, float4 *y)
{
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    float4 v = x[i];
    float scale = 1 + (unsigned)(clock64() % 1024) * 0x1p-23f;
    y[i] = make_float4(scale * v.x, scale * v.y, scale * v.z, scale * v.w);
}
