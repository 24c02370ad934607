// Programs for the monitor. The first argument names one, and a second asks for its repair. The tests look for the
// lines that are marked with a name in capitals.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "accesses.cuh"

constexpr int N = 128, BLOCK = 64, BLOCKS = N / BLOCK;
constexpr size_t BYTES = N * sizeof(int);
static bool is_repaired;

#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

__global__ void count_up(int *y, int stride, int first)
{
    STORE(y[INDEX * stride], first + INDEX);
}

__global__ void twice(const int *x, int *y, int stride)
{
    STORE(y[INDEX], 2 * LOAD(x[INDEX * stride]));
}

__global__ void scatter(int *y, int modulus, int step)
{
    STORE(y[INDEX % modulus], 1 + step * INDEX);
}

// A cubin does not tell that a parameter is a struct, and a capture must still find the pointer in it.
struct Reversal {
    bool waits;
    int *y;
};

__global__ void reverse(Reversal reversal)
{
    auto [waits, y] = reversal;
    __shared__ int tile[BLOCK];
    STORE(tile[threadIdx.x], 0);
    BARRIER();
    STORE(tile[threadIdx.x], 1 + INDEX);
    if (waits)
        BARRIER();
    int other = LOAD(tile[BLOCK - 1 - threadIdx.x]);
    BARRIER();
    STORE(tile[threadIdx.x], other);
    WARP_BARRIER();
    STORE(y[INDEX], LOAD(tile[threadIdx.x ^ 1]));
}

// The last block to finish adds up what the others left.
__global__ void total_in_last_block(int *parts, int *ticket, int *total)
{
    STORE(parts[blockIdx.x], 1 + blockIdx.x);
    __threadfence();
    if (ADD(*ticket, 1) != gridDim.x - 1)
        return;
    __threadfence();
    STORE(*total, LOAD(parts[0]) + LOAD(parts[1]));
}

__global__ void histogram(int *bins)
{
    ADD(bins[INDEX % 4], 1);
}

__global__ void keep_first(const int *x, int *y, int count)
{
    int value = LOAD(x[INDEX]);
    STORE(y[INDEX], value * (INDEX < count));
}

__global__ void gather(const int *x, const int *indices, int *y)
{
    STORE(y[INDEX], LOAD(x[(unsigned)LOAD(indices[INDEX]) >> 4]));
}

__global__ void add_floats(float *total)
{
    ADD(*total, 1.f / (1 + INDEX));
}

// The threads fill the workspace in the order in which they come.
__global__ void with_workspace(int *ticket, int *workspace, int *y)
{
    STORE(workspace[INDEX], 1 + ADD(*ticket, 1));
    STORE(y[INDEX], 1);
}

enum Waiters { ALL, FIRST_THREAD, FIRST_THREAD_AND_BARRIER };

// The loop hides from a reader of the code what comes before the wait.
__global__ void follow(const int *x, int *y, int rounds, int waiting_round, Waiters waiters, bool triggers)
{
    ENTER();
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
#if __CUDA_ARCH__ >= 900
        if (triggers)
            cudaTriggerProgrammaticLaunchCompletion();
        if (round == waiting_round && (waiters == ALL || threadIdx.x == 0))
            cudaGridDependencySynchronize();
#endif
        if (waiters == FIRST_THREAD_AND_BARRIER)
            BARRIER();
        STORE(y[INDEX], LOAD(x[INDEX]));
    }
}

// The simulator would stop at the store.
__global__ void fill(int *y, int count, int allocated_count)
{
#ifdef CALLS_PATCHES
    if (INDEX >= allocated_count && INDEX < count)
        return before_access(__LINE__, y + INDEX, sizeof *y, 2, nullptr);
#endif
    if (INDEX < count)
        STORE(y[INDEX], 1);
}

static int *zeros(size_t size = BYTES)
{
    int *memory;
    cudaMalloc(&memory, size);
    cudaMemset(memory, 0, size);
    cudaDeviceSynchronize();
    return memory;
}

static cudaStream_t new_stream()
{
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    return stream;
}

static void wait_for(cudaStream_t waiting, cudaStream_t other)
{
    cudaEvent_t event;
    cudaEventCreate(&event);
    cudaEventRecord(event, other);
    cudaStreamWaitEvent(waiting, event);
    cudaEventDestroy(event);
}

static void print_sum(const int *memory, int count = N)
{
    int host[N], sum = 0;
    cudaDeviceSynchronize();
    cudaMemcpy(host, memory, count * sizeof(int), cudaMemcpyDeviceToHost); // DOWNLOAD
    for (int i = 0; i < count; i++)
        sum += host[i];
    printf("sum %d\n", sum);
}

// The two streams write interleaved elements, which is no race.
static void streams()
{
    int *pairs = zeros(2 * BYTES), *y = zeros();
    cudaStream_t one = new_stream(), other = new_stream();
    count_up<<<BLOCKS, BLOCK, 0, one>>>(pairs, 2, 0); // PRODUCER
    count_up<<<BLOCKS, BLOCK, 0, other>>>(pairs + 1, 2, 0);
    if (is_repaired)
        wait_for(other, one);
    twice<<<BLOCKS, BLOCK, 0, other>>>(pairs, y, 2); // CONSUMER
    print_sum(y);
}

static void killed()
{
    streams();
    raise(SIGKILL);
}

template <bool asks_event> static void query()
{
    int *x = zeros(), *y = zeros();
    cudaStream_t one = new_stream(), other = new_stream();
    cudaEvent_t event;
    cudaEventCreate(&event);
    count_up<<<BLOCKS, BLOCK, 0, one>>>(x, 1, 0); // QUERIED
    cudaEventRecord(event, one);
    while ((asks_event ? cudaEventQuery(event) : cudaStreamQuery(one)) != cudaSuccess && is_repaired)
        ;
    twice<<<BLOCKS, BLOCK, 0, other>>>(x, y, 1); // UNHEEDING
    print_sum(y);
}

static void launch_dependent(cudaStream_t stream, const int *x, int *y, int waiting_round, Waiters waiters, bool triggers = false)
{
    cudaLaunchAttribute overlap = {cudaLaunchAttributeProgrammaticStreamSerialization};
    overlap.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {BLOCKS, BLOCK, 0, stream, &overlap, 1};
    cudaLaunchKernelEx(&config, follow, x, y, 2, waiting_round, waiters, triggers); // DEPENDENT
}

static void lone_wait()
{
    int *x = zeros(), *y = zeros();
    count_up<<<BLOCKS, BLOCK>>>(x, 1, 0); // LONE_WAIT
    launch_dependent(0, x, y, 0, is_repaired ? FIRST_THREAD_AND_BARRIER : FIRST_THREAD);
    print_sum(y);
}

static void late_wait_in_graph()
{
    int *x = zeros(), *y = zeros();
    cudaStream_t stream = new_stream();
    cudaGraph_t captured;
    cudaGraphExec_t executable;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    count_up<<<BLOCKS, BLOCK, 0, stream>>>(x, 1, 0); // LATE_WAIT
    launch_dependent(stream, x, y, !is_repaired, ALL);
    cudaStreamEndCapture(stream, &captured);
    cudaGraphInstantiate(&executable, captured);
    cudaGraphLaunch(executable, stream);
    print_sum(y);
}

// The third launch may read the first one's output early, unless the second lets it start before that has ended.
static void early_trigger()
{
    int *x = zeros(), *y = zeros(), *z = zeros();
    cudaStream_t stream = new_stream();
    count_up<<<BLOCKS, BLOCK, 0, stream>>>(x, 1, 0); // EARLY_TRIGGER
    launch_dependent(stream, x, y, 0, ALL, !is_repaired);
    launch_dependent(stream, x, z, 1, ALL);
    print_sum(z);
}

template <int count> static void overrun()
{
    int *y = zeros(count * sizeof(int));
    fill<<<BLOCKS, BLOCK>>>(y, count + !is_repaired, count); // OVERRUN
    print_sum(y, BLOCK);
}

static void host()
{
    int *x = zeros(), *pinned;
    cudaMallocHost(&pinned, BYTES);
    cudaStream_t stream = new_stream();
    count_up<<<BLOCKS, BLOCK, 0, stream>>>(x, 1, 0);
    cudaMemcpyAsync(pinned, x, BYTES, cudaMemcpyDeviceToHost, stream); // PINNED_COPY
    if (is_repaired)
        cudaStreamSynchronize(stream);
    printf("sum %d\n", pinned[5]); // PINNED_READ
    cudaFreeHost(pinned);
}

static void pool()
{
    int *x, *y = zeros();
    cudaStream_t one = new_stream(), other = new_stream();
    for (int round = 0; round < 2; round++) {
        cudaMallocAsync(&x, BYTES, one);
        count_up<<<BLOCKS, BLOCK, 0, one>>>(x, 1, 0);
        wait_for(other, one);
        twice<<<BLOCKS, BLOCK, 0, other>>>(x, y, 1); // POOL_USE
        cudaFreeAsync(x, is_repaired ? other : one); // POOL_FREE
    }
    print_sum(y);
}

// Were the rehearsal not undone, the bins would count twice.
static void graph()
{
    int *x = zeros(), *y = zeros(), *bins = zeros();
    cudaStream_t origin = new_stream(), side = new_stream();
    cudaGraph_t captured;
    cudaGraphExec_t executable;
    cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal);
    histogram<<<BLOCKS, BLOCK, 0, origin>>>(bins);
    wait_for(side, origin);
    count_up<<<BLOCKS, BLOCK, 0, side>>>(x, 1, 0); // BRANCH
    if (is_repaired)
        wait_for(origin, side);
    twice<<<BLOCKS, BLOCK, 0, origin>>>(x, y, 1); // JOIN
    wait_for(origin, side);
    cudaStreamEndCapture(origin, &captured);
    cudaGraphInstantiate(&executable, captured);
    cudaGraphLaunch(executable, origin);
    cudaGraphLaunch(executable, side);
    print_sum(bins);
}

// The repair has threads store one value, which is a note.
static void blocks()
{
    int *y = zeros();
    scatter<<<BLOCKS, BLOCK>>>(y, BLOCK, !is_repaired); // SCATTER
    print_sum(y);
}

static void shared()
{
    int *y = zeros();
    reverse<<<BLOCKS, BLOCK>>>({is_repaired, y}); // REVERSE
    print_sum(y);
}

static void fenced()
{
    int *total = zeros();
    total_in_last_block<<<2, 1>>>(zeros(), zeros(), total);
    print_sum(total);
}

static void unwritten()
{
    int *bins, *copy = zeros(), *y = zeros();
    cudaMalloc(&bins, BYTES); // BINS
    if (is_repaired)
        cudaMemset(bins, 0, 4 * sizeof(int));
    histogram<<<BLOCKS, BLOCK>>>(bins); // HISTOGRAM
    cudaMemcpy(copy, bins, BYTES, cudaMemcpyDeviceToDevice);
    // It reads all the bins, and the later launches pass on what it made of them. Only the first four matter.
    twice<<<BLOCKS, BLOCK>>>(copy, y, 1);
    keep_first<<<BLOCKS, BLOCK>>>(y, y, 4);
    print_sum(y);
}

// With poison the address lies gigabytes away, so the replay must be stopped before it goes there.
static void address()
{
    int *x = zeros(), *y = zeros(), *indices;
    cudaMalloc(&indices, BYTES); // INDICES
    if (is_repaired)
        cudaMemset(indices, 0, BYTES);
    gather<<<BLOCKS, BLOCK>>>(x, indices, y); // GATHER
    print_sum(y);
}

static void rounding()
{
    add_floats<<<BLOCKS, BLOCK>>>((float *)zeros()); // ROUNDING
}

// The repair frees it unread.
static void workspace()
{
    int *scratch = zeros(), *y = zeros();
    with_workspace<<<BLOCKS, BLOCK>>>(zeros(), scratch, y);
    if (!is_repaired)
        print_sum(scratch);
    cudaFree(scratch);
    print_sum(y);
}

// After a long time of the same, a new kernel races.
static void late()
{
    int *x = zeros(), *y = zeros();
    cudaStream_t stream = new_stream();
    for (int i = 0; i < 1010; i++)
        cudaMemsetAsync(y, 0, 4, stream);
    for (int i = 0; i < 1010; i++)
        if (i < 2 || i > 1005)
            count_up<<<BLOCKS, BLOCK, 0, stream>>>(x, 1, i); // REPEATED
        else
            cudaMemsetAsync(y, 0, 4, stream);
    for (int i = 0; i < 2; i++) {
        twice<<<BLOCKS, BLOCK>>>(x, zeros(), 1); // NEWCOMER
        count_up<<<BLOCKS, BLOCK, 0, stream>>>(x, 1, i);
    }
    cudaDeviceSynchronize();
}

int main(int argc, char **argv)
{
#define SCENE(name) {#name, name}
    static const struct {
        const char *name;
        void (*run)();
    } scenes[] = {SCENE(streams), SCENE(killed), SCENE(workspace), {"stream_query", query<false>}, {"event_query", query<true>}, SCENE(lone_wait), SCENE(late_wait_in_graph),
        SCENE(early_trigger), {"overrun", overrun<BLOCK>}, {"overrun_into_padding", overrun<BLOCK + 1>}, SCENE(host), SCENE(pool), SCENE(graph), SCENE(blocks), SCENE(shared),
                  SCENE(fenced),  SCENE(unwritten), SCENE(address), SCENE(rounding), SCENE(late)};
    is_repaired = argc > 2;
    for (auto scene : scenes)
        if (argc > 1 && strcmp(argv[1], scene.name) == 0) {
            scene.run();
            return cudaDeviceSynchronize() != cudaSuccess;
        }
    return EXIT_FAILURE;
}
