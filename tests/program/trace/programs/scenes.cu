// A plain CUDA program to replay. Its argument names the scene. Most kernels update memory in place, so a run that is
// not undone changes what is printed.
#include <cooperative_groups.h>
#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <nvtx3/nvToolsExt.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

#include "common.cuh"

__device__ void step(float *x)
{
    x[INDEX] = x[INDEX] * 1.5f + 1;
}

#define STEPPING(name)             \
    __global__ void name(float *x) \
    {                              \
        step(x);                   \
    }

STEPPING(in_place)

// ---- Kernels that vary, and some that do not.

__global__ void atomic_sum(const float *x, float *total)
{
    atomicAdd(total, x[INDEX]);
}

template <typename T> __global__ void untyped_bins(const float *x, void *bins, int count)
{
    atomicAdd((T *)bins + INDEX % count, T(x[INDEX] / 3.0));
}

__global__ void lone_atomic(const float *x, float *y)
{
    atomicAdd(y + INDEX, x[INDEX]);
}

__global__ void fill_queue(int *length, int *queue)
{
    queue[atomicAdd(length, 1)] = INDEX;
}

__global__ void fill_untyped_queue(int *length, void *queue)
{
    ((int *)queue)[atomicAdd(length, 1)] = INDEX;
}

__global__ void lost_updates(const float *x, volatile float *y)
{
    y[threadIdx.x] += x[INDEX];
}

static void verdicts()
{
    constexpr int BINS = SIMULATED ? 50 : 1000;
    float *x = uploaded(noise(N, 1)), *y = zeros<float>(N);
    nvtxRangePushA("outer");
    for (int i = 0; i < 10; i++)
        in_place<<<GRID, BLOCK>>>(y);
    nvtxRangePushA("sums");
    atomic_sum<<<GRID, BLOCK>>>(x, zeros<float>(1));
    nvtxRangePop();
    nvtxRangePop();
    untyped_bins<float><<<GRID, BLOCK>>>(x, zeros<float>(BINS), BINS);
    untyped_bins<double><<<GRID, BLOCK>>>(x, zeros<double>(BINS), BINS);
    untyped_bins<__half><<<GRID, BLOCK>>>(x, zeros<__half>(N / 8), N / 8);
    untyped_bins<__nv_bfloat16><<<GRID, BLOCK>>>(x, zeros<__nv_bfloat16>(N / 8), N / 8);
    lone_atomic<<<GRID, BLOCK>>>(x, y);
    fill_queue<<<GRID, BLOCK>>>(zeros<int>(1), zeros<int>(N));
    fill_untyped_queue<<<GRID, BLOCK>>>(zeros<int>(1), zeros<int>(N));
    lost_updates<<<GRID, BLOCK>>>(x, zeros<float>(BLOCK));
    show("y", y, N);
}

// ---- Memory that the arguments do not show.

__device__ unsigned launch_count;
__device__ float module_total;
__device__ float module_array[N];
__managed__ int managed_count;

__global__ void through_table(float **table)
{
    step(table[blockIdx.x % 2]);
}

__global__ void sum_through_table(const float *x, float **table, float *y)
{
    step(y);
    atomicAdd(table[0], x[INDEX]);
}

__global__ void with_variables(unsigned *out)
{
    static unsigned calls;
    *out = 1000 * ++launch_count + ++calls + 1000000 * ++managed_count;
}

__global__ void sum_into_variable(const float *x)
{
    atomicAdd(&module_total, x[INDEX]);
}

// A snapshot has memory that no argument points to in pieces of 1 MiB, and copies those again only if they have changed.
static void wide()
{
    constexpr int PIECE = 1 << 18;
    float *x = uploaded(noise(N, 1)), *far = zeros<float>(PIECE + (1 << 15) + 2 * N);
    float *among_zeros = far + PIECE / 3, *in_tail = far + PIECE + (1 << 15) + N;
    float **table = uploaded(std::vector<float *>{among_zeros, in_tail});
    for (int round = 0; round < 2; round++) {
        CHECK(cudaMemcpy(in_tail, noise(N, round + 2).data(), N * sizeof(float), cudaMemcpyHostToDevice));
        if (round == 0)
            in_place<<<GRID, BLOCK>>>(x);
        else
            through_table<<<GRID, BLOCK>>>(table);
    }
    show("among_zeros", among_zeros, N);
    show("in_tail", in_tail, N);
}

static void hidden()
{
    // So much that a replay first looks only where the arguments point.
    if (!SIMULATED)
        CHECK(cudaMemset(zeros<char>(2u << 30), 7, 2u << 30));
    float *x = uploaded(noise(N, 1)), *a = zeros<float>(N), *b = zeros<float>(N), *variable;
    float **table = uploaded(std::vector<float *>{a, b});
    unsigned *out = zeros<unsigned>(1);
    CHECK(cudaGetSymbolAddress((void **)&variable, module_array));
    for (int i = 0; i < 5; i++) {
        through_table<<<GRID, BLOCK>>>(table);
        with_variables<<<1, 1>>>(out);
        in_place<<<GRID, BLOCK>>>(variable);
    }
    sum_into_variable<<<GRID, BLOCK>>>(x);
    sum_through_table<<<GRID, BLOCK>>>(x, uploaded(std::vector<float *>{zeros<float>(1)}), a);
    show("a", a, N);
    show("b", b, N);
    show("out", out, 1);
    show("variable", variable, N);
}

// ---- Threads, streams and allocators.

template <int WORKER>
STEPPING(in_thread)

template <int WORKER>
static void work(float *x)
{
    cudaStream_t stream = cudaStreamPerThread;
    if (WORKER % 2)
        CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    for (int i = 0; i < (SIMULATED ? 3 : 40); i++) {
        float *spare;
        CHECK(cudaMallocAsync(&spare, N * sizeof(float), stream));
        CHECK(cudaMemcpyAsync(spare, x, N * sizeof(float), cudaMemcpyDefault, stream));
        in_thread<WORKER><<<GRID - i % 8, BLOCK, 0, stream>>>(spare);
        CHECK(cudaMemcpyAsync(x, spare, N * sizeof(float), cudaMemcpyDefault, stream));
        CHECK(cudaFreeAsync(spare, stream));
    }
    CHECK(cudaStreamSynchronize(stream));
}

static void threads()
{
    float *x = uploaded(noise(4 * N, 1));
    CHECK(cudaDeviceSynchronize());
    std::thread workers[] = {std::thread(work<0>, x), std::thread(work<1>, x + N), std::thread(work<2>, x + 2 * N),
                             std::thread(work<3>, x + 3 * N)};
    for (std::thread &worker : workers)
        worker.join();
    show("x", x, 4 * N);
}

STEPPING(in_mapped)
STEPPING(in_managed)
STEPPING(in_pitched)
STEPPING(unaligned)
STEPPING(after_reset)

static float *map_across_handles()
{
    CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED};
    properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
    size_t size;
    CUdeviceptr start;
    CHECK(cuMemGetAllocationGranularity(&size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    CHECK(cuMemAddressReserve(&start, 4 * size, 0, 0, 0));
    for (int i = 0; i < 4; i++) {
        CUmemGenericAllocationHandle handle;
        CHECK(cuMemCreate(&handle, size, &properties, 0));
        CHECK(cuMemMap(start + i * size, size, 0, handle, 0));
        CHECK(cuMemRelease(handle));
    }
    // The third is unmapped again, and the fourth is never made accessible.
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CHECK(cuMemSetAccess(start, 3 * size, &access, 1));
    CHECK(cuMemUnmap(start + 2 * size, size));
    CHECK(cudaMemset((void *)start, 0, 2 * size));
    return (float *)(start + size) - N / 2;
}

static void allocators()
{
    float *odd = zeros<float>(N + 1) + 1, *mapped = map_across_handles(), *managed, *pitched;
    size_t pitch;
    CHECK(cudaMallocManaged(&managed, N * sizeof(float)));
    memset(managed, 0, N * sizeof(float));
    CHECK(cudaMallocPitch(&pitched, &pitch, 1000, N / 250 + 1));
    CHECK(cudaMemset(pitched, 0, N * sizeof(float)));
    for (int i = 0; i < 2; i++) {
        in_mapped<<<GRID, BLOCK>>>(mapped);
        in_managed<<<GRID, BLOCK>>>(managed);
        in_pitched<<<GRID, BLOCK>>>(pitched);
        unaligned<<<GRID, BLOCK>>>(odd);
        CHECK(cudaFree(zeros<float>(N)));
    }
    for (const float *array : {mapped, managed, pitched, odd})
        show("array", array, N);
    CHECK(cudaDeviceReset());
    float *x = zeros<float>(N);
    after_reset<<<GRID, BLOCK>>>(x);
    show("x", x, N);
}

// ---- Every way to launch.

STEPPING(with_extra)
STEPPING(with_config)
STEPPING(with_launch_grid)
STEPPING(captured)

__global__ void cooperative(float *x)
{
    float neighbour = x[(INDEX + BLOCK) % (gridDim.x * BLOCK)];
    cooperative_groups::this_grid().sync();
    x[INDEX] += neighbour;
}

static CUfunction function_of(void (*kernel)(float *))
{
    CUfunction function;
    CHECK(cudaGetFuncBySymbol(&function, (const void *)kernel));
    return function;
}

static cudaGraphExec_t capture(cudaStream_t stream, float *x, float *total)
{
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    captured<<<GRID, BLOCK, 0, stream>>>(x);
    if (total) {
        CHECK(cudaMemsetAsync(total, 0, sizeof *total, stream));
        atomic_sum<<<GRID, BLOCK, 0, stream>>>(x, total);
    }
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph, 0));
    CHECK(cudaGraphDestroy(graph));
    return executable;
}

static void launch_grid(float *x)
{
    CUfunction old = function_of(with_launch_grid);
    CHECK(cuFuncSetBlockShape(old, BLOCK, 1, 1));
    CHECK(cuParamSetv(old, 0, &x, sizeof x));
    CHECK(cuParamSetSize(old, sizeof x));
    CHECK(cuLaunchGrid(old, GRID, 1));
}

static void entries()
{
    float *x = uploaded(noise(N, 1));
    size_t size = sizeof x;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &x, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    void *values[] = {&x};
    CHECK(cuLaunchKernel(function_of(with_extra), GRID, 1, 1, BLOCK, 1, 1, 0, nullptr, nullptr, extra));
    cudaLaunchConfig_t config = {GRID, BLOCK};
    CHECK(cudaLaunchKernelEx(&config, with_config, x));
    CHECK(cudaLaunchCooperativeKernel((const void *)cooperative, 16, BLOCK, values));

    if (!SIMULATED)
        launch_grid(x);

    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    for (cudaGraphExec_t graph : {capture(stream, x, nullptr), capture(stream, x, zeros<float>(1))})
        for (int i = 0; i < 4; i++)
            CHECK(cudaGraphLaunch(graph, stream));
    show("x", x, N);
}

// ---- What cannot be replayed.

STEPPING(in_host_memory)
STEPPING(exported)
STEPPING(ncclDevKernel_lookalike)
STEPPING(after_malloc)

__global__ void host_through_table(float **table)
{
    step(table[0]);
}

struct Results {
    float *on_host;
    int unused;
};

// The first run mostly stores the zero that is there, and a later one a 1.
__global__ void host_now_and_then(Results results, float *on_device)
{
    *results.on_host = *on_device = clock() / 64 % 7 == 0;
}

template <bool SPEAKS> __global__ void may_print(float *x, int wanted)
{
    step(x);
    if (INDEX == wanted)
        printf("the kernel speaks\n");
}

__global__ void to_surface(cudaSurfaceObject_t surface)
{
    surf1Dwrite(surf1Dread<float>(surface, 0) + 1, surface, 0);
}

// It gives up after some ten seconds, so it never hangs the device.
__global__ void await_flag(volatile int *flag, int *seen)
{
    for (long long start = clock64(); !*flag && clock64() - start < 20000000000ll;)
        __nanosleep(1000);
    *seen = *flag;
}

__global__ void raise_flag(volatile int *flag)
{
    *flag = 1;
}

__global__ void calls_malloc(float **table)
{
    table[0] = (float *)malloc(BLOCK * sizeof(float));
}

static void wait_for_later_kernel()
{
    int *flag = zeros<int>(1), *seen = zeros<int>(1);
    cudaStream_t streams[2];
    for (cudaStream_t &stream : streams)
        CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    cudaFuncAttributes loaded;
    CHECK(cudaFuncGetAttributes(&loaded, raise_flag));
    CHECK(cudaDeviceSynchronize());
    await_flag<<<1, 1, 0, streams[0]>>>(flag, seen);
    raise_flag<<<1, 1, 0, streams[1]>>>(flag);
    show("seen", seen, 1);
}

static void write_surface()
{
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaResourceDesc resource = {cudaResourceTypeArray};
    cudaSurfaceObject_t surface;
    float value = 0;
    CHECK(cudaMallocArray(&resource.res.array.array, &format, 1, 0, cudaArraySurfaceLoadStore));
    CHECK(cudaMemcpy2DToArray(resource.res.array.array, 0, 0, &value, 4, 4, 1, cudaMemcpyHostToDevice));
    CHECK(cudaCreateSurfaceObject(&surface, &resource));
    to_surface<<<1, 1>>>(surface);
    CHECK(cudaMemcpy2DFromArray(&value, 4, resource.res.array.array, 0, 0, 4, 1, cudaMemcpyDeviceToHost));
    printf("surface %g\n", value);
}

static void unsafe()
{
    float *host, *x = zeros<float>(N), *shared = zeros<float>(N);
    cudaIpcMemHandle_t handle;
    CHECK(cudaMallocHost(&host, N * sizeof(float)));
    memset(host, 0, N * sizeof(float));
    if (!SIMULATED)
        CHECK(cudaIpcGetMemHandle(&handle, shared));
    float **table = uploaded(std::vector<float *>{host});
    in_host_memory<<<GRID, BLOCK>>>(host);
    host_through_table<<<GRID, BLOCK>>>(table);
    for (int i = 0; i < 8; i++) {
        float on_device, *result = zeros<float>(1), *on_host;
        CHECK(cudaMallocHost(&on_host, sizeof *on_host));
        *on_host = 0;
        host_now_and_then<<<1, 1>>>({on_host}, result);
        CHECK(cudaMemcpy(&on_device, result, sizeof on_device, cudaMemcpyDeviceToHost));
        printf("host and device %s\n", on_device == *on_host ? "agree" : "disagree");
    }
    exported<<<GRID, BLOCK>>>(shared);
    ncclDevKernel_lookalike<<<GRID, BLOCK>>>(x);
    may_print<true><<<GRID, BLOCK>>>(x, 0);
    may_print<false><<<GRID, BLOCK>>>(x, -1);
    CHECK(cudaDeviceSynchronize());
    write_surface();
    wait_for_later_kernel();
    calls_malloc<<<1, 1>>>(table);
    after_malloc<<<GRID, BLOCK>>>(x);
    show("host", host, N);
    show("shared", shared, N);
    show("x", x, N);
}

STEPPING(without_room)

// The program must get all the memory that it is told is free, though the tracer has borrowed some.
static void full()
{
    float *x = zeros<float>(N);
    CHECK(cudaMemset(zeros<char>(2u << 30), 7, 2u << 30));
    in_place<<<GRID, BLOCK>>>(x);
    size_t available, total;
    CHECK(cudaMemGetInfo(&available, &total));
    zeros<char>(available - (256 << 20));
    without_room<<<GRID, BLOCK>>>(x);
    show("x", x, N);
}

// It writes through the table now and then, as the clock decides, and says so.
__global__ void sometimes_strays(int **table, int *strayed)
{
    *strayed = clock() / 64 % 7 == 0;
    *table[0] += *strayed;
}

// There is no room to copy all the program's memory, but there is for what the arguments point to.
static void crowded()
{
    size_t available, total;
    CHECK(cudaMemGetInfo(&available, &total));
    char *ballast = zeros<char>(available / 4 * 3);
    CHECK(cudaMemset(ballast, 7, available / 4 * 3));
    float *x = uploaded(noise(N, 1)), *far = (float *)ballast + N;
    in_place<<<GRID, BLOCK>>>(x);
    atomic_sum<<<GRID, BLOCK>>>(x, zeros<float>(1));
    through_table<<<GRID, BLOCK>>>(uploaded(std::vector<float *>{far, far}));
    show("x", x, N);
    show("far", far, N);

    int **table = uploaded(std::vector<int *>{(int *)ballast}), *strayed = zeros<int>(1), count = 0x07070707, word;
    for (int i = 0; i < 12; i++) {
        sometimes_strays<<<1, 1>>>(table, strayed);
        CHECK(cudaMemcpy(&word, strayed, sizeof word, cudaMemcpyDeviceToHost));
        count += word;
    }
    CHECK(cudaMemcpy(&word, ballast, sizeof word, cudaMemcpyDeviceToHost));
    printf("miscounted by %d\n", word - count);
}

// ---- Failures and processes.

__global__ void out_of_bounds(float *x)
{
    x[1ull << 36] = 1;
}

static void one_step()
{
    float *x = zeros<float>(N);
    in_place<<<GRID, BLOCK>>>(x);
    show("x", x, N);
}

static void killed()
{
    one_step();
    raise(SIGKILL);
}

static void faults()
{
    one_step();
    out_of_bounds<<<1, 1>>>(zeros<float>(1));
    CHECK(cudaDeviceSynchronize());
}

static void children()
{
    for (const char *rank : {"0", "1", "1"}) {
        if (fork() == 0) {
            setenv("RANK", rank, 1);
            one_step();
            _exit(0);
        }
        wait(nullptr);
    }
}

int main(int argc, char **argv)
{
    const struct {
        const char *name;
        void (*play)();
    } scenes[] = {{"verdicts", verdicts}, {"wide", wide},
                  {"hidden", hidden}, {"threads", threads},  {"allocators", allocators},
                  {"entries", entries},   {"unsafe", unsafe}, {"full", full},        {"crowded", crowded},
                  {"killed", killed},     {"faults", faults}, {"children", children}};
    for (const auto &scene : scenes)
        if (argc == 2 && strcmp(argv[1], scene.name) == 0) {
            scene.play();
            return 0;
        }
    return 9;
}
