#include <cuda.h>
#include <initializer_list>
#include <pthread.h>

static int attribute(cudaDeviceAttr which)
{
    int value = -1;
    OK(cudaDeviceGetAttribute(&value, which, 0));
    return value;
}

static void properties()
{
    struct {
        cudaDeviceProp of;
        int after = 77;
    } got;
    OK(cudaGetDeviceProperties(&got.of, 0));
    const cudaDeviceProp &p = got.of;
    EXPECT(got.after == 77 && p.name[0] && p.totalGlobalMem > 0);
    printf("warp %d, block %d, %d x %d x %d, shared %zu, constant %zu\n", p.warpSize, p.maxThreadsPerBlock,
           p.maxThreadsDim[0], p.maxThreadsDim[1], p.maxThreadsDim[2], p.sharedMemPerBlock, p.totalConstMem);
    EXPECT(p.major == attribute(cudaDevAttrComputeCapabilityMajor));
    EXPECT(p.multiProcessorCount == attribute(cudaDevAttrMultiProcessorCount));
    EXPECT(p.maxTexture3D[2] == attribute(cudaDevAttrMaxTexture3DDepth));
    EXPECT(p.maxSurfaceCubemapLayered[1] == attribute(cudaDevAttrMaxSurfaceCubemapLayeredLayers));
    EXPECT(p.l2CacheSize == attribute(cudaDevAttrL2CacheSize));
    EXPECT((int)p.sharedMemPerBlockOptin == attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin));
    EXPECT((int)p.reservedSharedMemPerBlock == attribute(cudaDevAttrReservedSharedMemoryPerBlock));
    EXPECT(p.memoryPoolsSupported == attribute(cudaDevAttrMemoryPoolsSupported));
    EXPECT(p.clusterLaunch == attribute(cudaDevAttrClusterLaunch));
}

static void *driver_function(const char *name)
{
    void *function = nullptr;
#if CUDART_VERSION >= 12050
    OK(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault, nullptr));
#else
    OK(cudaGetDriverEntryPoint(name, &function, cudaEnableDefault, nullptr));
#endif
    return function;
}

static void driver_contexts()
{
    auto current = (decltype(&cuCtxGetCurrent))driver_function("cuCtxGetCurrent");
    auto destroy = (decltype(&cuCtxDestroy))driver_function("cuCtxDestroy");
    auto create = (CUresult(*)(CUcontext *, void *, int, unsigned, CUdevice))driver_function("cuCtxCreate");
    CUcontext primary, own, now;
    OK(cudaSetDevice(0));
    EXPECT(!current(&primary) && primary);
    EXPECT(!create(&own, nullptr, 0, 0, 0) && own != primary);
    int *values = new_zeros(1);
    add<<<1, 1>>>(values, 4);
    VALUE("in the program's own context", read_int(values));
    EXPECT(!current(&now) && now == own);
    EXPECT(!destroy(own));
}

static void devices()
{
    int count = 0, device = -1, version = 0;
    unsigned flags = 0;
    size_t limit = 0;
    OK(cudaGetDeviceCount(&count));
    OK(cudaRuntimeGetVersion(&version));
    EXPECT(count >= 1 && version / 1000 == CUDART_VERSION / 1000);
    OK(cudaGetDevice(&device));
    VALUE("the first device", device);
    SHOW("a device that is not there", cudaSetDevice(count));
    SHOW("its properties", [&] {
        cudaDeviceProp p;
        return cudaGetDeviceProperties(&p, count);
    }());
    properties();
    OK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    OK(cudaGetDeviceFlags(&flags));
    VALUE("flags", flags);
    OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
    OK(cudaDeviceGetLimit(&limit, cudaLimitMallocHeapSize));
    VALUE("heap", limit);
    driver_contexts();

    OK(cudaDeviceReset());
    int *values = new_zeros(1);
    add<<<1, 1>>>(values, 5);
    VALUE("after a reset", read_int(values));
}

static void errors()
{
    for (int error : {0, 1, 2, 9, 101, 700, 12345})
        printf("%s: %s\n", cudaGetErrorName((cudaError_t)error), cudaGetErrorString((cudaError_t)error));
    void *huge;
    cudaMalloc(&huge, (size_t)1 << 50);
    int *values = new_zeros(1);
    printf("peeked after calls that succeed: %s\n", cudaGetErrorName(cudaPeekAtLastError()));
    pthread_t thread;
    pthread_create(
        &thread, nullptr, [](void *) -> void * { return SHOW("in another thread", cudaGetLastError()), nullptr; },
        nullptr);
    pthread_join(thread, nullptr);
    SHOW("taken", cudaGetLastError());
    SHOW("taken again", cudaGetLastError());
    add<<<1, 1>>>(values, 6);
    VALUE("the device still works", read_int(values));
}

static void sticky()
{
    void *more;
    int *values = new_zeros(1), value;
    add<<<1, 1>>>(nullptr, 1);
    SHOW("the wait", cudaDeviceSynchronize());
    SHOW("an allocation", cudaMalloc(&more, 4));
    SHOW("a copy", cudaMemcpy(&value, values, sizeof value, cudaMemcpyDeviceToHost));
    add<<<1, 1>>>(values, 1);
    SHOW("a launch", cudaGetLastError());
}
