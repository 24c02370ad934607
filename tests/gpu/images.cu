// Reads images of every geometry through textures and surfaces. Thread (x, y) of block z has texel (x, y, z).
#include <cuda_fp8.h>

enum { LINEAR, D1, D2, D3, LAYERED_1D, LAYERED_2D, CUBE, CUBE_LAYERED };

__device__ int texel() { return (blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }

// A cube is sampled at the middle of each face.
template <int GEOMETRY> __global__ void fetch(cudaTextureObject_t image, float *out)
{
    float x = threadIdx.x + 0.5f, y = threadIdx.y + 0.5f, sign = blockIdx.x % 2 ? -1 : 1;
    int z = blockIdx.x, axis = z % 6 / 2;
    float3 to = {axis == 0 ? sign : 0, axis == 1 ? sign : 0, axis == 2 ? sign : 0};
    out[texel()] = GEOMETRY == LINEAR       ? tex1Dfetch<float>(image, texel())
                   : GEOMETRY == D1         ? tex1D<float>(image, x)
                   : GEOMETRY == D2         ? tex2D<float>(image, x, y)
                   : GEOMETRY == D3         ? tex3D<float>(image, x, y, z + 0.5f)
                   : GEOMETRY == LAYERED_1D ? tex1DLayered<float>(image, x, z)
                   : GEOMETRY == LAYERED_2D ? tex2DLayered<float>(image, x, y, z)
                   : GEOMETRY == CUBE       ? texCubemap<float>(image, to.x, to.y, to.z)
                                            : texCubemapLayered<float>(image, to.x, to.y, to.z, z / 6);
}

__global__ void gather(const float *in, float *out, int pitch, float amount)
{
    out[texel()] = in[texel() / blockDim.x * pitch + threadIdx.x] + amount;
}

// Halfway between each texel and the one to its left, with the second of two channels.
__global__ void blend(cudaTextureObject_t image, float *out, float unit)
{
    out[texel()] = tex1D<float2>(image, threadIdx.x * unit).y;
}

__global__ void plain_blend(const unsigned char *in, float *out, bool wraps)
{
    int x = threadIdx.x;
    float left = x > 0 || wraps ? in[2 * ((x + blockDim.x - 1) % blockDim.x) + 1] / 255.f : 1;
    out[x] = (left + in[2 * x + 1] / 255.f) / 2;
}

__global__ void fetch_integers(cudaTextureObject_t image, float *out) { out[texel()] = tex1Dfetch<short>(image, texel()); }
__global__ void plain_integers(const short *in, float *out) { out[texel()] = in[texel()]; }

template <int GEOMETRY> __global__ void increment(cudaSurfaceObject_t image)
{
    int x = 4 * threadIdx.x, y = threadIdx.y, z = blockIdx.x;
    if (GEOMETRY == D1)
        surf1Dwrite(surf1Dread<float>(image, x) + 1, image, x);
    if (GEOMETRY == D2)
        surf2Dwrite(surf2Dread<float>(image, x, y) + 1, image, x, y);
    if (GEOMETRY == D3)
        surf3Dwrite(surf3Dread<float>(image, x, y, z) + 1, image, x, y, z);
    if (GEOMETRY == LAYERED_1D)
        surf1DLayeredwrite(surf1DLayeredread<float>(image, x, z) + 1, image, x, z);
    if (GEOMETRY == LAYERED_2D)
        surf2DLayeredwrite(surf2DLayeredread<float>(image, x, y, z) + 1, image, x, y, z);
    if (GEOMETRY == CUBE)
        surfCubemapwrite(surfCubemapread<float>(image, x, y, z) + 1, image, x, y, z);
}

__global__ void flip_rows(cudaSurfaceObject_t image)
{
    surf2Dwrite(surf2Dread<float>(image, 4 * threadIdx.x, blockDim.y - 1 - threadIdx.y), image, 4 * threadIdx.x, threadIdx.y);
}

__global__ void narrow(const __nv_fp8_e4m3 *in, __nv_fp8_e5m2 *out, int count)
{
    if (texel() < count)
        out[texel()] = __nv_fp8_e5m2(float(in[texel()]));
}

__global__ void plain_narrow(__nv_fp8_e5m2 *out) { out[texel()] = __nv_fp8_e5m2(texel() % 8 * 0.25f - 1); }
