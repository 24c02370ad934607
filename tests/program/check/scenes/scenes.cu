// Small programs for `samebits check`, one for each rule, chosen by the first argument. test_rules.c reads what each
// expects.
#include <atomic>
#include <cassert>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <map>
#include <string>
#include <thread>
#include <unistd.h>

static std::map<std::string, void (*)()> scenes;

#define SCENE(name, expectation)                                 \
    static void name();                                          \
    static bool name##_is_listed = (scenes[#name] = name, true); \
    static void name()

constexpr int N = 64, BYTES = N * sizeof(int);
static cudaStream_t left, right;
static int *a, *b, host[N];

__global__ void set(int *to, int value, int stride = 1)
{
    to[threadIdx.x * stride] = value; // here
}

__global__ void add(const int *from, int *to)
{
    to[threadIdx.x] += from[threadIdx.x]; // here
}

__global__ void count(int *total)
{
    atomicAdd(total, 1);
}

static void order(cudaStream_t first, cudaStream_t second)
{
    cudaEvent_t event;
    cudaEventCreate(&event);
    cudaEventRecord(event, first);
    cudaStreamWaitEvent(second, event);
    cudaEventDestroy(event);
}

static void download(const int *from)
{
    assert(cudaMemcpy(host, from, BYTES, cudaMemcpyDeviceToHost) == cudaSuccess);
}

// Between streams.

template <int way> static void hand_over()
{
    set<<<1, N, 0, left>>>(a, 1);
    if (way == 1)
        order(left, right);
    if (way == 2)
        cudaStreamSynchronize(left);
    if (way == 3)
        cudaStreamQuery(left);
    while (way == 4 && cudaStreamQuery(left) != cudaSuccess)
        ;
    if (way == 5)
        order(right, left);
    add<<<1, N, 0, right>>>(a, b);
}

SCENE(two_streams, "stream-race: cudaStreamWaitEvent")
{
    hand_over<0>();
}
SCENE(an_event, "clean")
{
    hand_over<1>();
}
SCENE(a_wait_by_the_host, "clean")
{
    hand_over<2>();
}
SCENE(a_query_that_is_not_heeded, "stream-race")
{
    hand_over<3>();
}
SCENE(a_query_until_done, "clean")
{
    hand_over<4>();
}
SCENE(an_event_the_wrong_way_round, "stream-race")
{
    hand_over<5>();
}

SCENE(interleaved_elements, "clean")
{
    set<<<1, N / 2, 0, left>>>(a, 1, 2);
    set<<<1, N / 2, 0, right>>>(a + 1, 2, 2);
}

SCENE(one_element_in_common, "stream-race: byte 248 of")
{
    set<<<1, N / 2, 0, left>>>(a, 1, 2);
    set<<<1, 2, 0, right>>>(a + 1, 2, 61);
}

SCENE(atomics_in_two_streams, "clean")
{
    count<<<1, N, 0, left>>>(a);
    count<<<1, N, 0, right>>>(a);
}

SCENE(a_fill_against_atomics, "stream-race: a fill")
{
    cudaMemsetAsync(a, 0, BYTES, left); // here
    count<<<1, N, 0, right>>>(a);
}

SCENE(the_same_value_twice, "note: same values")
{
    set<<<1, N, 0, left>>>(a, 7);
    set<<<1, N, 0, right>>>(a, 7);
}

SCENE(the_legacy_stream, "stream-race: without cudaStreamNonBlocking")
{
    set<<<1, N>>>(a, 1);
    add<<<1, N, 0, right>>>(a, b);
}

SCENE(a_destroyed_stream_still_counts, "stream-race")
{
    set<<<1, N, 0, left>>>(a, 1);
    cudaStreamDestroy(left);
    add<<<1, N, 0, right>>>(a, b);
}

SCENE(two_threads_with_a_stream_each, "stream-race")
{
    std::thread([] { set<<<1, N, 0, cudaStreamPerThread>>>(a, 1); }).join();
    std::thread([] { add<<<1, N, 0, cudaStreamPerThread>>>(a, b); }).join();
}

// The second thread's call may reach the device before the first thread's launches have been read.
SCENE(launches_and_then_another_thread, "clean")
{
    for (int i = 0; i < 50; i++)
        count<<<1, N>>>(a);
    std::thread([] { download(a); }).join();
    assert(host[0] == 50 * N);
}

// Pools.

template <bool waits, bool frees_first> static void use_from_another_stream()
{
    int *scratch;
    cudaMallocAsync(&scratch, BYTES, left);
    order(left, right);
    if (frees_first)
        cudaFreeAsync(scratch, left);
    if (frees_first && waits)
        order(left, right);
    set<<<1, N, 0, right>>>(scratch, 1);
    if (!frees_first && waits)
        order(right, left);
    if (!frees_first)
        cudaFreeAsync(scratch, left);
}

SCENE(a_free_that_waits, "clean")
{
    use_from_another_stream<true, false>();
}
SCENE(a_free_that_does_not_wait, "stream-race: free it in")
{
    use_from_another_stream<false, false>();
}
SCENE(a_use_beside_the_free, "stream-race")
{
    use_from_another_stream<false, true>();
}
SCENE(a_use_after_the_free, "illegal-access: after it has been freed")
{
    use_from_another_stream<true, true>();
}

// Dependent launches.

template <int who_waits> __global__ void follow(const int *from, int *to)
{
    cudaTriggerProgrammaticLaunchCompletion();
    if (who_waits == 1 || (who_waits > 1 && threadIdx.x == 0))
        cudaGridDependencySynchronize();
    if (who_waits == 2)
        __syncthreads();
    to[threadIdx.x] = from[threadIdx.x]; // here
}

static void launch_dependent(void (*kernel)(const int *, int *), const int *from, int *to)
{
    cudaLaunchAttribute overlap = {cudaLaunchAttributeProgrammaticStreamSerialization};
    overlap.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {1, N, 0, left, &overlap, 1};
    cudaLaunchKernelEx(&config, kernel, from, to);
}

template <int who_waits> static void chain()
{
    set<<<1, N, 0, left>>>(a, 1);
    launch_dependent(follow<who_waits>, a, b);
}

SCENE(a_dependent_that_does_not_wait, "stream-race: cudaGridDependencySynchronize")
{
    chain<0>();
}
SCENE(a_dependent_that_waits, "clean")
{
    chain<1>();
}
SCENE(a_wait_and_a_barrier, "clean")
{
    chain<2>();
}
SCENE(a_wait_by_one_thread, "stream-race")
{
    chain<3>();
}

// Flags in memory.

__global__ void await_flag(volatile int *flag, const int *from, int *to)
{
    while (*flag == 0) // here
        ;
    __threadfence();
    to[threadIdx.x] = from[threadIdx.x];
}

__global__ void publish(volatile int *flag, int *data)
{
    *data = 5;
    __threadfence();
    *flag = 1;
}

SCENE(a_kernel_that_waits_for_a_later_one, "note")
{
    await_flag<<<1, 1, 0, left>>>(a, a + 1, b);
    publish<<<1, 1, 0, right>>>(a, a + 1);
    cudaDeviceSynchronize();
    download(b);
    assert(host[0] == 5);
}

SCENE(a_kernel_that_waits_for_an_earlier_one, "note: through a flag")
{
    publish<<<1, 1, 0, right>>>(a, a + 1);
    await_flag<<<1, 1, 0, left>>>(a, a + 1, b);
}

SCENE(a_kernel_that_waits_for_the_host, "clean")
{
    int *flag;
    cudaMallocHost(&flag, sizeof *flag);
    *flag = 0;
    await_flag<<<1, 1, 0, left>>>(flag, a, b);
    assert(cudaStreamQuery(left) == cudaErrorNotReady && cudaStreamQuery(left) == cudaErrorNotReady);
    *(volatile int *)flag = 1;
}

__global__ void await_flag_briefly(volatile int *flag)
{
    for (long long start = clock64(); *flag == 0 && clock64() - start < 1000;)
        ;
}

SCENE(a_kernel_that_gives_up_on_the_host, "note: through a flag")
{
    int *flag;
    cudaMallocHost(&flag, sizeof *flag);
    *flag = 0;
    await_flag_briefly<<<1, 1, 0, left>>>(flag);
    *(volatile int *)flag = 1;
}

SCENE(a_flag_that_nobody_sets, "deadlock")
{
    await_flag<<<1, 1, 0, left>>>(a, a + 1, b);
}

SCENE(a_flag_that_another_stream_clears, "stream-race")
{
    cudaMemsetAsync(a, 1, BYTES, right);
    await_flag<<<1, 1, 0, left>>>(a, a + 1, b);
}

// The host's own accesses.

template <bool waits> static void read_managed()
{
    int *total;
    cudaMallocManaged(&total, 2 * sizeof *total);
    total[0] = total[1] = 0;
    count<<<1, N, 0, left>>>(total);
    total[1] = 3;
    if (waits)
        cudaStreamSynchronize(left);
    printf("%d\n", total[0]); // here
}

SCENE(managed_memory_after_a_wait, "clean")
{
    read_managed<true>();
}
SCENE(managed_memory_too_soon, "stream-race: cudaStreamSynchronize")
{
    read_managed<false>();
}

template <bool waits> static void read_after_a_host_function()
{
    static std::atomic<bool> has_run;
    int *result;
    cudaMallocHost(&result, BYTES);
    set<<<1, N, 0, left>>>(result, 1);
    cudaLaunchHostFunc(
        left, [](void *) { has_run = true; }, nullptr);
    while (waits && !has_run)
        usleep(100);
    printf("%d\n", *result); // here
}

SCENE(a_host_function_that_signals, "note: a host function has run since")
{
    read_after_a_host_function<true>();
}
SCENE(a_signal_that_is_not_awaited, "stream-race")
{
    read_after_a_host_function<false>();
}

// Memory that nothing has written.

template <int written> static void sum_of_copies()
{
    int *fresh;
    cudaMalloc(&fresh, BYTES);
    cudaMemset(fresh, 0, written * sizeof *fresh);
    cudaMemcpy(a, fresh, BYTES, cudaMemcpyDeviceToDevice);
    add<<<1, N>>>(a, b);
    cudaMemcpy(fresh, b, BYTES, cudaMemcpyDeviceToDevice);
    download(fresh);
}

SCENE(written_memory_through_copies, "clean")
{
    sum_of_copies<N>();
}
SCENE(unwritten_memory_through_copies, "uninitialized-read: reaches the host, as byte 252")
{
    sum_of_copies<N - 1>();
}

SCENE(garbage_that_stays_on_the_device, "clean")
{
    int *fresh;
    cudaMalloc(&fresh, BYTES);
    add<<<1, N>>>(fresh, a);
    download(b);
}

SCENE(garbage_in_managed_memory, "uninitialized-read")
{
    int *fresh, *shared;
    cudaMalloc(&fresh, BYTES);
    cudaMallocManaged(&shared, BYTES);
    add<<<1, N>>>(fresh, shared);
}

template <bool clears> static void accumulate_in_managed_memory()
{
    int *totals;
    cudaMallocManaged(&totals, 1 << 20);
    totals[0] = 0;
    totals += 1 << 17;
    if (clears)
        memset(totals, 0, BYTES);
    add<<<1, N>>>(a, totals);
}

SCENE(managed_memory_that_the_host_has_cleared, "clean")
{
    accumulate_in_managed_memory<true>();
}
SCENE(managed_memory_that_nothing_has_cleared, "uninitialized-read")
{
    accumulate_in_managed_memory<false>();
}

SCENE(a_download_of_padding, "note: nothing has written")
{
    int *fresh;
    cudaMalloc(&fresh, BYTES);
    set<<<1, N / 2>>>(fresh, 1, 2);
    download(fresh);
}

// Within a kernel.

template <bool waits, bool uses> __global__ void reverse(int *data)
{
    __shared__ volatile int tile[N];
    __shared__ int plain[N];
    plain[threadIdx.x] = data[threadIdx.x];
    if (waits)
        __syncthreads();
    int value = plain[N - 1 - threadIdx.x]; // here
    tile[threadIdx.x] = value;
    data[threadIdx.x] = uses ? value : 0;
}

SCENE(a_barrier, "clean")
{
    reverse<true, true><<<1, N>>>(a);
}
SCENE(no_barrier, "data-race: __syncthreads()")
{
    reverse<false, true><<<1, N>>>(a);
}

SCENE(a_racing_read_that_reaches_nothing, "note: reaches no store")
{
    for (int i = 0; i < 4; i++)
        reverse<false, false><<<1, N>>>(a);
}

SCENE(an_overrun, "illegal-access: the allocation from scenes.cu")
{
    set<<<1, N + 1>>>(a, 1);
    assert(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
}

__global__ void sum(float *total)
{
    atomicAdd(total, 1.f / (1 + blockIdx.x * blockDim.x + threadIdx.x)); // here
}

SCENE(a_sum_of_floats, "float-atomic-order")
{
    sum<<<8, N>>>((float *)a);
}

__global__ void enqueue(int *length, int *items)
{
    items[atomicAdd(length, 1)] = threadIdx.x; // here
}

SCENE(a_queue, "atomic-order")
{
    enqueue<<<1, N>>>(a, b);
}

__global__ void set_unrolled(int *to)
{
#pragma unroll
    for (int i = 0; i < 4; i++)
        to[threadIdx.x * 8 + i * 2] = 1; // here
}

template <int offset> static void write_between_unrolled()
{
    set_unrolled<<<1, N / 8, 0, left>>>(a);
    cudaMemsetAsync(a + offset, 2, sizeof *a, right);
}

SCENE(the_last_copy_in_an_unrolled_loop, "stream-race")
{
    write_between_unrolled<14>();
}
SCENE(a_gap_in_an_unrolled_loop, "clean")
{
    write_between_unrolled<13>();
}

__global__ void stamp(int *times)
{
    times[blockIdx.x] = clock();
}

SCENE(stored_times, "clean")
{
    stamp<<<N, 1>>>(a);
}

__global__ void allocate(size_t size, int *succeeded)
{
    void *memory = malloc(size);
    *succeeded = memory != nullptr;
    free(memory);
}

SCENE(a_larger_heap, "clean")
{
    allocate<<<1, 1>>>(9 << 20, a);
    cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20);
    allocate<<<1, 1>>>(9 << 20, a + 1);
    download(a);
    assert(!host[0] && host[1]);
}

// For test_command.c.

SCENE(no_launch, "")
{
}

SCENE(a_race_and_a_crash, "")
{
    hand_over<0>();
    raise(SIGSEGV);
}

SCENE(a_race_and_a_hang, "")
{
    hand_over<0>();
    fclose(fopen("hanging", "w"));
    sleep(50);
}

SCENE(a_failure_of_its_own, "")
{
    hand_over<1>();
    exit(3);
}

SCENE(a_call_that_is_missing, "")
{
    hand_over<1>();
    cudaIpcMemHandle_t handle;
    cudaIpcGetMemHandle(&handle, a);
}

SCENE(a_refused_launch, "")
{
    hand_over<1>();
    count<<<1, 2048>>>(a);
}

SCENE(its_device, "")
{
    int devices, major;
    cudaGetDeviceCount(&devices);
    cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, devices - 1);
    printf("%d of compute capability %d\n", devices, major);
    hand_over<1>();
}

int main(int, char **argv)
{
    cudaStreamCreateWithFlags(&left, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&right, cudaStreamNonBlocking);
    cudaMalloc(&a, BYTES);
    cudaMalloc(&b, BYTES);
    cudaMemset(a, 0, BYTES);
    cudaMemset(b, 0, BYTES);
    cudaDeviceSynchronize();
    scenes.at(argv[1])();
    cudaDeviceSynchronize();
}
