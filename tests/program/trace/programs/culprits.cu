// Programs in which a healthy kernel is easily blamed for another's fault: `culprits SCENE WORD...`. Small enough for
// the simulator.
#include <csignal>
#include <set>
#include <string>
#include <unistd.h>

#include "common.cuh"

namespace culprits
{
constexpr int THREADS = 64, BLOCKS = 4, COUNT = THREADS * BLOCKS, BYTES = COUNT * sizeof(float);

static std::set<std::string> words;

// With the word `pooled`, arrays lie side by side in one allocation, as a caching allocator hands them out.
static float *array()
{
    static float *pool = words.count("pooled") ? zeros<float>(16 * COUNT) : nullptr;
    return pool ? (pool += COUNT) - COUNT : zeros<float>(COUNT);
}

static float *input(int seed)
{
    float *x = array();
    CHECK(cudaMemcpy(x, noise(COUNT, seed).data(), BYTES, cudaMemcpyHostToDevice));
    return x;
}

// The order in which the block's threads come.
__device__ int ticket()
{
    __shared__ int next;
    if (threadIdx.x == 0)
        next = 0;
    __syncthreads();
    return atomicAdd(&next, 1);
}

#define FLAKY(name) \
    __global__ void name(const float *in, float *out) { out[INDEX] = in[INDEX] + ticket(); }
#define HEALTHY(name) \
    __global__ void name(const float *in, float *out) { out[INDEX] = 3 * in[INDEX] + 1; }

FLAKY(first_flaky)
FLAKY(second_flaky)
HEALTHY(healthy_reader)
HEALTHY(healthy_source)

__global__ void healthy_in_place(float *x)
{
    x[INDEX] += 1;
}

__global__ void healthy_by_table(float *const *table, float *out)
{
    out[INDEX] = table[0][INDEX] + 2;
}

static void chain()
{
    float *a = array(), *b = array(), *c = array(), *d = array(), *e = array(), *f = array(), *x = input(1);
    float **table = uploaded(std::vector<float *>{a});
    for (int step = 0; step < 3; step++) {
        for (float *output : {a, e})
            CHECK(cudaMemset(output, 0, BYTES));
        first_flaky<<<BLOCKS, THREADS>>>(x, a);
        healthy_reader<<<BLOCKS, THREADS>>>(a, b);
        healthy_in_place<<<BLOCKS, THREADS>>>(b);
        CHECK(cudaMemcpy(c, b, BYTES, cudaMemcpyDeviceToDevice));
        healthy_reader<<<BLOCKS, THREADS>>>(c, d);
        healthy_by_table<<<BLOCKS, THREADS>>>(table, f);
        second_flaky<<<BLOCKS, THREADS>>>(x, e);
        for (float *output : {d, e, f})
            show("output", output, COUNT);
    }
}

__global__ void healthy_byte_writer(uint8_t *bytes, int offset)
{
    bytes[4 * INDEX + offset] = 1 + INDEX % 8;
}

__global__ void flaky_byte_reader(const uint8_t *bytes, int offset, float *out)
{
    out[INDEX] = bytes[4 * INDEX + offset] + ticket();
}

// Leftovers lie between the bytes that are written.
static void gaps()
{
    float *bytes = array(), *out = array();
    int offset = words.count("low") ? 0 : 1;
    CHECK(cudaMemset(bytes, words.count("leftovers") ? 0x33 : 0x44, BYTES));
    healthy_byte_writer<<<BLOCKS, THREADS>>>((uint8_t *)bytes, offset);
    flaky_byte_reader<<<BLOCKS, THREADS>>>((uint8_t *)bytes, offset, out);
    show("out", out, COUNT);
}

// As an autotuner does, it times each block size on data of its own, and then on the real arrays.
static void tune(const float *in, float *out, int repeats)
{
    float *sample = input(repeats), *spare = array();
    cudaEvent_t start, end;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&end));
    for (int threads : {THREADS, THREADS / 2, THREADS * 2})
        for (int i = 0; i < repeats; i++) {
            CHECK(cudaMemset(spare, 0, BYTES));
            CHECK(cudaEventRecord(start));
            healthy_reader<<<COUNT / threads, threads>>>(sample, spare);
            CHECK(cudaEventRecord(end));
            CHECK(cudaEventSynchronize(end));
            float milliseconds;
            CHECK(cudaEventElapsedTime(&milliseconds, start, end));
        }
    healthy_reader<<<2 * BLOCKS, THREADS / 2>>>(in, out);
}

static void tuned()
{
    float *x = input(1), *a = array(), *b = array(), *c = array();
    for (int step = 0; step < 2; step++) {
        healthy_source<<<BLOCKS, THREADS>>>(step ? b : x, a);
        if (step == 0 && (words.count("cold") || words.count("colder")))
            tune(a, b, words.count("cold") ? 2 : 3);
        healthy_reader<<<BLOCKS, THREADS>>>(a, b);
        healthy_in_place<<<BLOCKS, THREADS>>>(b);
    }
    if (words.count("flaky"))
        first_flaky<<<BLOCKS, THREADS>>>(b, c);
    if (words.count("more"))
        healthy_in_place<<<BLOCKS, THREADS>>>(b);
    if (!words.count("silent"))
        show("result", words.count("flaky") ? c : b, COUNT);
}

// It signals samebits twice, as `timeout` does, and ends well when it is signalled in turn.
static void stopped()
{
    healthy_in_place<<<BLOCKS, THREADS>>>(input(1));
    CHECK(cudaDeviceSynchronize());
    signal(SIGTERM, [](int) { _exit(0); });
    for (int i = 0; i < 2; i++, usleep(1000))
        kill(getppid(), SIGTERM);
    pause();
}

// Its output is the same in whatever order the threads fill the workspace.
template <int USE> __global__ void with_workspace(const float *in, int *workspace, float *out)
{
    workspace[INDEX] = ticket() + 1;
    out[INDEX] = in[INDEX] + 1;
}

enum { FREED, CLEARED, LEFT, DOWNLOADED, COPIED, READ, HALF_CLEARED, MANAGED };

template <int USE> int *use_workspace(const float *x)
{
    int *workspace = zeros<int>(COUNT);
    if (USE == MANAGED)
        CHECK(cudaMallocManaged(&workspace, BYTES));
    float *out = array();
    with_workspace<USE><<<BLOCKS, THREADS>>>(x, workspace, out);
    show("out", out, COUNT);
    return workspace;
}

static void workspaces()
{
    float *x = input(1), *y = array();
    CHECK(cudaFree(use_workspace<FREED>(x)));
    CHECK(cudaMemset(use_workspace<CLEARED>(x), 0, BYTES));
    int *workspace = use_workspace<DOWNLOADED>(x);
    show("workspace", workspace, COUNT);
    CHECK(cudaFree(workspace));
    workspace = use_workspace<COPIED>(x);
    CHECK(cudaMemcpy(y, workspace, BYTES, cudaMemcpyDeviceToDevice));
    CHECK(cudaFree(workspace));
    CHECK(cudaMemset(use_workspace<HALF_CLEARED>(x), 0, BYTES / 2));
    workspace = use_workspace<READ>(x);
    healthy_by_table<<<BLOCKS, THREADS>>>(uploaded(std::vector<float *>{(float *)workspace}), y);
    CHECK(cudaFree(workspace));
    CHECK(cudaFree(use_workspace<MANAGED>(x)));
    // An output that is the only one is no workspace, even if the program never looks at it.
    first_flaky<<<BLOCKS, THREADS>>>(x, y);
    CHECK(cudaFree(y));
    use_workspace<LEFT>(x);
}

__global__ void rounding_sum(const float *in, float *total)
{
    atomicAdd(total, in[INDEX]);
}

// It makes much of a difference in the last bit.
__global__ void healthy_amplifier(const float *total, float *out)
{
    out[INDEX] = __float_as_int(*total) % 64;
}

static cudaStream_t stream;

template <typename Work> cudaGraph_t graph_of(Work work)
{
    cudaGraph_t graph;
    if (!stream)
        CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    work();
    CHECK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

static cudaGraphExec_t instantiated(cudaGraph_t graph)
{
    cudaGraphExec_t executable;
    CHECK(cudaGraphInstantiate(&executable, graph, 0));
    return executable;
}

static cudaGraphNode_t first_node(cudaGraph_t graph)
{
    cudaGraphNode_t node;
    size_t count = 1;
    CHECK(cudaGraphGetNodes(graph, &node, &count));
    return node;
}

// Its nodes reuse memory, as those of a framework's graph do.
static void graph()
{
    float *x = input(1), *a = array(), *b = array(), *c = array();
    cudaGraph_t source = graph_of([&] {
        healthy_source<<<BLOCKS, THREADS, 0, stream>>>(x, a);
        CHECK(cudaMemsetAsync(b, 0, sizeof(float), stream));
        if (words.count("flaky"))
            first_flaky<<<BLOCKS, THREADS, 0, stream>>>(a, b);
        else
            rounding_sum<<<BLOCKS, THREADS, 0, stream>>>(a, b);
        CHECK(cudaMemcpyAsync(c, b, sizeof(float), cudaMemcpyDeviceToDevice, stream));
        healthy_amplifier<<<BLOCKS, THREADS, 0, stream>>>(c, a);
        healthy_in_place<<<BLOCKS, THREADS, 0, stream>>>(x);
    });
    cudaGraphExec_t executable = instantiated(source);
    CHECK(cudaGraphDestroy(source));
    for (int i = 0; i < 2; i++)
        CHECK(cudaGraphLaunch(executable, stream));
    show("x", x, COUNT);
}

static void branches()
{
    float *x = input(1), *a = array(), *b = array();
    cudaGraph_t parent, children[] = {graph_of([&] { healthy_source<<<BLOCKS, THREADS, 0, stream>>>(x, a); }),
                                      graph_of([&] { first_flaky<<<BLOCKS, THREADS, 0, stream>>>(x, b); })};
    CHECK(cudaGraphCreate(&parent, 0));
    cudaGraphNode_t node;
    for (cudaGraph_t child : children)
        CHECK(cudaGraphAddChildGraphNode(&node, parent, nullptr, 0, child));
    CHECK(cudaGraphLaunch(instantiated(parent), stream));
    CHECK(cudaDeviceSynchronize());
}

// In each way, the graph is changed so that it runs first_flaky alone.
static void updated()
{
    float *x = input(1), *a = array(), *b = array();
    auto healthy = [&] { healthy_source<<<BLOCKS, THREADS, 0, stream>>>(x, a); };
    cudaGraph_t original = graph_of(healthy), parent;
    cudaGraph_t flaky = graph_of([&] { first_flaky<<<BLOCKS, THREADS, 0, stream>>>(x, b); });
    cudaGraphNode_t node;
    cudaGraphExec_t executable;
    cudaGraphExecUpdateResultInfo info;
    if (words.count("child")) {
        CHECK(cudaGraphCreate(&parent, 0));
        CHECK(cudaGraphAddChildGraphNode(&node, parent, nullptr, 0, original));
        executable = instantiated(parent);
        CHECK(cudaGraphExecChildGraphNodeSetParams(executable, node, flaky));
    } else if (words.count("node")) {
        executable = instantiated(original);
        CHECK(cudaGraphExecUpdate(executable, graph_of(healthy), &info));
        cudaKernelNodeParams params;
        CHECK(cudaGraphKernelNodeGetParams(first_node(flaky), &params));
        CHECK(cudaGraphExecKernelNodeSetParams(executable, first_node(original), &params));
    } else if (words.count("disabled")) {
        cudaGraph_t both = graph_of([&] {
            second_flaky<<<BLOCKS, THREADS, 0, stream>>>(x, a);
            first_flaky<<<BLOCKS, THREADS, 0, stream>>>(x, b);
        });
        executable = instantiated(both);
        CHECK(cudaGraphNodeSetEnabled(executable, first_node(both), 0));
    } else {
        executable = instantiated(original);
        CHECK(cudaGraphExecUpdate(executable, flaky, &info));
    }
    CHECK(cudaGraphLaunch(executable, stream));
    CHECK(cudaDeviceSynchronize());
}

static int play(int argc, char **argv)
{
    const struct {
        const char *name;
        void (*play)();
    } scenes[] = {{"chain", chain}, {"tuned", tuned},       {"stopped", stopped}, {"workspaces", workspaces},
                  {"graph", graph}, {"branches", branches}, {"updated", updated}, {"gaps", gaps}};
    words = {argv + 1, argv + argc};
    for (const auto &scene : scenes)
        if (words.count(scene.name)) {
            scene.play();
            return 0;
        }
    return 9;
}
} // namespace culprits
