// Six ways to add floats. Float addition rounds, so the order of the additions decides the last bits.

// The order is whichever thread gets there first: it changes from run to run.
__global__ void sum_atomic(const float *x, float *total, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        atomicAdd(total, x[i]);
}

// Adds one value from each thread in a fixed tree. The block size must be a power of two.
__device__ float block_tree(float value)
{
    extern __shared__ float tree[];
    tree[threadIdx.x] = value;
    __syncthreads();
    for (int half = blockDim.x / 2; half > 0; half /= 2) {
        if (threadIdx.x < half)
            tree[threadIdx.x] += tree[threadIdx.x + half];
        __syncthreads();
    }
    return tree[0];
}

// Far fewer atomics, but the blocks still arrive in any order.
__global__ void sum_tree_atomic(const float *x, float *total, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = block_tree(i < n ? x[i] : 0);
    if (threadIdx.x == 0)
        atomicAdd(total, sum);
}

// Each block writes its own sum; a second launch, of one block, adds those. Every run adds in the same order, but
// another block size builds another tree.
__global__ void sum_tree(const float *x, float *sums, int n)
{
    float sum = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        sum += x[i];
    sum = block_tree(sum);
    if (threadIdx.x == 0)
        sums[blockIdx.x] = sum;
}

__device__ float warp_tree(float value)
{
    for (int half = 16; half > 0; half /= 2)
        value += __shfl_down_sync(0xffffffff, value, half);
    return value;
}

// The same two passes, with the tree in registers.
__global__ void sum_shuffle(const float *x, float *sums, int n)
{
    __shared__ float warp_sums[32];
    float sum = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        sum += x[i];
    sum = warp_tree(sum);
    if (threadIdx.x % 32 == 0)
        warp_sums[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x >= 32)
        return;
    sum = warp_tree(threadIdx.x < blockDim.x / 32 ? warp_sums[threadIdx.x] : 0);
    if (threadIdx.x == 0)
        sums[blockIdx.x] = sum;
}

// Kahan's summation carries what each addition rounded off. That shrinks the error, but does not free it of the order.
__global__ void sum_compensated(const float *x, float *sums, int n)
{
    float sum = 0, lost = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        float term = x[i] - lost, next = sum + term;
        lost = (next - sum) - term;
        sum = next;
    }
    sum = block_tree(sum);
    if (threadIdx.x == 0)
        sums[blockIdx.x] = sum;
}

// Integer addition is exact, so its order cannot matter. A finite float is a 24-bit integer times a power of two:
// each of 32 bins takes eight exponents, and has room for 2^31 such terms.
__global__ void sum_into_bins(const float *x, unsigned long long *bins, int n)
{
    __shared__ unsigned long long block_bins[32];
    if (threadIdx.x < 32)
        block_bins[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        int bits = __float_as_int(x[i]), stored = bits >> 23 & 0xff, exponent = max(stored, 1);
        long long term = (long long)((bits & 0x7fffff) | (stored ? 0x800000 : 0)) << exponent % 8;
        atomicAdd(&block_bins[exponent / 8], bits < 0 ? -term : term);
    }
    __syncthreads();
    if (threadIdx.x < 32 && block_bins[threadIdx.x])
        atomicAdd(&bins[threadIdx.x], block_bins[threadIdx.x]);
}

__global__ void round_bins(const long long *bins, float *total)
{
    double sum = 0, unit = 0x1p-150;
    for (int bin = 0; bin < 32; bin++, unit *= 256)
        sum += bins[bin] * unit;
    *total = sum;
}

__global__ void sum_in_double(const float *x, float *total, int n)
{
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += x[i];
    *total = sum;
}
