// Each takes one array of 64 floats or more, and is launched with blocks of 64 threads.
extern "C" __global__ void small(float *x) { x[blockIdx.x * 64 + threadIdx.x] = 1; }
extern "C" __global__ void large(float *x) { x[blockIdx.x * 64 + threadIdx.x] = 2; }
extern "C" __global__ void racy(float *x) { x[0] += threadIdx.x; }
extern "C" __global__ void rounding(float *x) { atomicAdd(x, 1.0f / (threadIdx.x + 3)); }
extern "C" __global__ void stray(float *x) { x[1 << 28] = 0; }
