/* Initialization, devices, contexts and entry points. */
#include "common.h"

int main(void)
{
    int number;
    CUdeviceptr data;
    show("before cuInit", cuDeviceGetCount(&number));
    show("cuInit with flags", cuInit(1));
    MUST(cuInit(0));
    show("a device that is not there", cuDeviceGet(&number, 999));
    MUST(cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 0));
    show_number("warp size", number);
    show("allocating with no context", cuMemAlloc(&data, 4));

    unsigned flags;
    MUST(cuDevicePrimaryCtxGetState(0, &flags, &number));
    show_number("active before it is retained", number);
    start();
    MUST(cuDevicePrimaryCtxGetState(0, &flags, &number));
    show_number("active afterwards", number);
    CUcontext popped;
    MUST(cuCtxPushCurrent(context));
    MUST(cuCtxPopCurrent(&popped));
    show_number("popped what was pushed", popped == context);
    size_t limit;
    MUST(cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, 16 << 20));
    MUST(cuCtxGetLimit(&limit, CU_LIMIT_MALLOC_HEAP_SIZE));
    show_number("heap in MiB", limit >> 20);

    void *legacy, *per_thread;
    CUdriverProcAddressQueryResult found;
    MUST(cuGetProcAddress("cuMemsetD32", &legacy, 12000, CU_GET_PROC_ADDRESS_LEGACY_STREAM, &found));
    MUST(cuGetProcAddress("cuMemsetD32", &per_thread, 12000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, &found));
    show_number("the per-thread form is another function", legacy != per_thread);
    data = new_zeros();
    MUST(((CUresult(*)(CUdeviceptr, unsigned, size_t))per_thread)(data, 3, N));
    MUST(launch(add, data, 1, CU_STREAM_PER_THREAD));
    show_number("filled through it, and added to", last_of(data));
    cuGetProcAddress("cuGraphLaunch", &legacy, 9000, 0, &found);
    show_number("too early for graphs", found == CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
    cuGetProcAddress("cuNothing", &legacy, 12000, 0, &found);
    show_number("no such function", found == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);

    MUST(cuDevicePrimaryCtxRelease(0));
    show("allocating after the last release", cuMemAlloc(&data, 4));
    return 0;
}
