__device__ int table[4] = {1, 2, 3, 4};
__constant__ int factor;
__managed__ int total = 5;

__global__ void use_symbols()
{
    total += factor * table[2];
}

static void show_pointer(const char *what, const void *pointer)
{
    cudaPointerAttributes is;
    OK(cudaPointerGetAttributes(&is, pointer));
    printf("%s: type %d", what, is.type);
    if (is.type != cudaMemoryTypeUnregistered)
        printf(", device %d, for the device %d, for the host %d", is.device, is.devicePointer == pointer,
               is.hostPointer == pointer);
    printf("\n");
}

static void pools()
{
    cudaMemPoolProps properties = {cudaMemAllocationTypePinned, cudaMemHandleTypeNone, {cudaMemLocationTypeDevice, 0}};
    cudaMemPool_t pool;
    unsigned long long threshold = 1 << 20, read_back = 0;
    int *first, *second;
    OK(cudaMemPoolCreate(&pool, &properties));
    OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
    OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &read_back));
    VALUE("the pool's threshold", read_back);
    OK(cudaMallocAsync(&first, 4, 0));
    OK(cudaMallocFromPoolAsync(&second, 4, pool, 0));
    OK(cudaMemsetAsync(first, 0, 4));
    add<<<1, 1>>>(first, 3);
    OK(cudaMemcpyAsync(second, first, 4, cudaMemcpyDeviceToDevice));
    VALUE("through two pools", read_int(second));
    OK(cudaFreeAsync(first, 0));
    OK(cudaFreeAsync(second, 0));
    OK(cudaDeviceSynchronize());
    OK(cudaMemPoolDestroy(pool));
}

static void memory()
{
    alignas(4096) static int registered[1024];
    int *device = new_zeros(4), *pinned, *managed, *mapped, *nothing = device, plain;
    OK(cudaMalloc(&nothing, 0));
    EXPECT(!nothing);
    OK(cudaHostAlloc(&pinned, 16, cudaHostAllocMapped));
    OK(cudaMallocManaged(&managed, 16));
    OK(cudaHostRegister(registered, sizeof registered, cudaHostRegisterMapped));
    SHOW("registered twice", cudaHostRegister(registered, sizeof registered, 0));
    show_pointer("device", device + 1);
    show_pointer("pinned", pinned);
    show_pointer("managed", managed);
    show_pointer("pageable", &plain);

    *pinned = 1, *managed = 2, *registered = 3;
#if CUDART_VERSION >= 13000
    cudaMemLocation location = {cudaMemLocationTypeDevice, 0};
    OK(cudaMemPrefetchAsync(managed, 16, location, 0));
#else
    int location = 0;
    OK(cudaMemPrefetchAsync(managed, 16, location));
#endif
    OK(cudaMemAdvise(managed, 16, cudaMemAdviseSetPreferredLocation, location));
    OK(cudaHostGetDevicePointer(&mapped, registered, 0));
    for (int *values : {pinned, managed, mapped})
        add<<<1, 1>>>(values, 10);
    OK(cudaDeviceSynchronize());
    printf("in the host's reach: %d %d %d\n", *pinned, *managed, *registered);

    SHOW("freeing NULL", cudaFree(nullptr));
    SHOW("freeing pageable memory", cudaFree(&plain));
    OK(cudaHostUnregister(registered));
    SHOW("unregistered twice", cudaHostUnregister(registered));
    OK(cudaFreeHost(pinned));
    OK(cudaFree(managed));
    OK(cudaFree(device));
    pools();
}

static void symbols()
{
    VALUE("a managed variable before any call", total++);
    int seven = 7, two[2], *address;
    size_t size;
    OK(cudaMemcpyToSymbol(factor, &seven, sizeof seven));
    OK(cudaMemcpyToSymbolAsync(table, &seven, sizeof seven, 8));
    use_symbols<<<1, 1>>>();
    OK(cudaMemcpyFromSymbol(two, table, sizeof two, 4));
    printf("from the table: %d %d\n", two[0], two[1]);
    OK(cudaMemcpyFromSymbol(two, total, sizeof total));
    printf("the managed variable: %d %d\n", total, two[0]);
    OK(cudaGetSymbolSize(&size, table));
    OK(cudaGetSymbolAddress((void **)&address, table));
    printf("size %zu, last %d\n", size, read_int(address + 3));
    SHOW("past the end", cudaMemcpyToSymbol(table, two, sizeof two, 12));
    SHOW("no symbol", cudaMemcpyToSymbol((const void *)&seven, two, 4));
    SHOW("the wrong way", cudaMemcpyToSymbol(table, two, 4, 0, cudaMemcpyDeviceToHost));
}
