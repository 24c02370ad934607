// Launches for `check --capture`. The argument chooses which of them are made.
#include <cuda.h>

#include <string.h>

enum { N = 96 };

struct View {
    const float *data;
    short step;
    double bias;
};
struct Empty {};

__constant__ float weights[4];

namespace ops {
template <int FACTOR> __global__ void scale(Empty, View view, float *scaled, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        scaled[i] = FACTOR * view.data[i * view.step] * weights[i % 4] + view.bias;
}
}

__global__ void reverse(const float *x, float *reversed, bool waits)
{
    extern __shared__ float row[];
    row[threadIdx.x] = x[threadIdx.x];
    if (waits)
        __syncthreads();
    reversed[threadIdx.x] = row[blockDim.x - 1 - threadIdx.x];
}

__global__ void sample(cudaTextureObject_t image, float *samples)
{
    samples[threadIdx.x] = tex2D<float>(image, threadIdx.x * 0.3f, 1.2f);
}

__global__ void load_tile(const __grid_constant__ CUtensorMap map, float *copied)
{
    __shared__ alignas(128) float tile[32];
    __shared__ uint64_t barrier;
    unsigned to = __cvta_generic_to_shared(tile), at = __cvta_generic_to_shared(&barrier);
    asm volatile("mbarrier.init.shared.b64 [%1], 1;\n"
                 "mbarrier.arrive.expect_tx.shared.b64 _, [%1], 128;\n"
                 "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%2, {8, 1}], [%1];\n"
                 "{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%1], 0; @!done bra again; }" ::"r"(to),
                 "r"(at), "l"(&map)
                 : "memory");
    for (int i = 0; i < 32; i++)
        copied[i] = tile[i];
}

#ifndef SHIFT
#define SHIFT 1
#endif

__global__ void shift(float *x)
{
    x[threadIdx.x] += SHIFT;
}

struct Entry {
    int factor;
    float *target;
};
__device__ const float *source;

__global__ void follow(const Entry *table)
{
    table[blockIdx.x].target[threadIdx.x] = table[blockIdx.x].factor * source[threadIdx.x];
}

__global__ void sample_held(const cudaTextureObject_t *image, float *samples)
{
    *samples = tex2D<float>(*image, 1, 1);
}

template <class T> static T *upload(const T *values, size_t count)
{
    T *device;
    cudaMalloc(&device, count * sizeof(T));
    cudaMemcpy(device, values, count * sizeof(T), cudaMemcpyHostToDevice);
    return device;
}

static cudaTextureObject_t texture_over(float *x)
{
    cudaResourceDesc resource = {cudaResourceTypePitch2D};
    resource.res.pitch2D = {x, cudaCreateChannelDesc<float>(), 32, 4, 32 * sizeof(float)};
    cudaTextureDesc sampling = {{cudaAddressModeClamp, cudaAddressModeBorder}, cudaFilterModeLinear};
    cudaTextureObject_t texture;
    cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
    return texture;
}

static CUtensorMap map_over(float *x)
{
    decltype(&cuTensorMapEncodeTiled) encode;
    cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", (void **)&encode, 12000, cudaEnableDefault);
    cuuint64_t shape[] = {32, 4}, strides[] = {32 * sizeof(float)};
    cuuint32_t box[] = {16, 2}, steps[] = {1, 1};
    CUtensorMap map;
    encode(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, x, shape, strides, box, steps, {}, {}, {}, {});
    return map;
}

int main(int, char **argv)
{
    float values[3 * N];
    for (int i = 0; i < 3 * N; i++)
        values[i] = 1.0f / (i + 1);
    float *x = upload(values, 3 * N), *y;
    cudaMalloc(&y, 2 * N * sizeof(float));
    cudaMemcpyToSymbol(weights, values, sizeof weights);

    if (strcmp(argv[1], "all") == 0) {
        ops::scale<3><<<2, 64>>>({}, {x + 5, 2, 0.1}, y + 8, N);
        for (int launch = 0; launch < 4; launch++)
            reverse<<<1, N, N * sizeof(float)>>>(x, y, launch != 2);
        sample<<<1, 32>>>(texture_over(x), y);
        load_tile<<<1, 1>>>(map_over(x), y);
        shift<<<1, 32>>>(x);
        Entry table[] = {{2, y + 32}, {3, y}};
        cudaMemcpyToSymbol(source, &x, sizeof x);
        follow<<<2, 32>>>(upload(table, 2));
    }
    cudaTextureObject_t image = texture_over(x);
    sample_held<<<1, 1>>>(upload(&image, 1), y);
    return cudaDeviceSynchronize();
}
