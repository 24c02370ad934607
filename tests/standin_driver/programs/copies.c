/* Copies and fills, arrays and textures. */
#include "common.h"

static int values[N];

static void boxes(CUdeviceptr data)
{
    int corner[4];
    CUDA_MEMCPY3D box = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                         .srcDevice = data,
                         .srcPitch = 16,
                         .srcHeight = 2,
                         .srcXInBytes = 4,
                         .srcZ = 1,
                         .dstMemoryType = CU_MEMORYTYPE_HOST,
                         .dstHost = corner,
                         .dstPitch = 4,
                         .dstHeight = 2,
                         .WidthInBytes = 4,
                         .Height = 2,
                         .Depth = 2};
    MUST(cuMemcpy3D(&box));
    show_number("first of a box", corner[0]);
    show_number("last of a box", corner[3]);
    box.WidthInBytes = 8;
    show("rows wider than their pitch", cuMemcpy3D(&box));
    MUST(cuMemsetD2D16(data + 14, 16, 1, 1, 8));
    show_number("a column filled", last_of(data));
}

static void arrays(CUdeviceptr data)
{
    CUarray array;
    int texel;
    MUST(cuArrayCreate(&array, &(CUDA_ARRAY_DESCRIPTOR){N, 0, CU_AD_FORMAT_SIGNED_INT32, 1}));
    MUST(cuMemcpyHtoA(array, 0, values, BYTES));
    MUST(cuMemcpyAtoH(&texel, array, 12, 4));
    show_number("from an array", texel);
    show("past an array's end", cuMemcpyAtoH(&texel, array, BYTES, 4));
    MUST(cuArrayDestroy(array));

    CUdeviceptr fetched = new_zeros();
    CUtexObject texture;
    CUfunction fetch;
    CUDA_RESOURCE_DESC resource = {CU_RESOURCE_TYPE_LINEAR, .res.linear = {data, CU_AD_FORMAT_SIGNED_INT32, 1, BYTES}};
    MUST(cuTexObjectCreate(&texture, &resource, &(CUDA_TEXTURE_DESC){.flags = CU_TRSF_READ_AS_INTEGER}, NULL));
    MUST(cuModuleGetFunction(&fetch, module, "fetch"));
    MUST(cuLaunchKernel(fetch, 1, 1, 1, N, 1, 1, 0, NULL, (void *[]){&fetched, &texture}, NULL));
    show_number("through a texture", last_of(fetched));
    MUST(cuTexObjectDestroy(texture));
}

int main(void)
{
    start();
    for (int i = 0; i < N; i++)
        values[i] = i;
    CUdeviceptr first = new_zeros(), second = new_zeros();
    MUST(cuMemcpyHtoD(first, values, BYTES));
    MUST(cuMemcpy(second, first, BYTES));
    show_number("up, across and down", last_of(second));
    show("past the end", cuMemcpyHtoD(first + 4, values, BYTES));
    show("no bytes", cuMemcpyHtoD(first, values, 0));
    show("a misaligned fill", cuMemsetD32(first + 1, 0, 1));
    boxes(second);
    arrays(first);

    /* Neither read needs a wait of the program's own. */
    int *pinned;
    MUST(cuMemAllocHost((void **)&pinned, BYTES));
    MUST(cuMemcpyDtoH(pinned, first, BYTES));
    show_number("down to pinned memory", pinned[N - 1]);
    MUST(cuMemsetD32((CUdeviceptr)pinned, 8, N));
    show_number("pinned memory filled", pinned[N - 1]);
    return 0;
}
