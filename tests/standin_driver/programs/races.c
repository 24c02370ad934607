/* Each case has a stream race, unless a second argument asks for the order that it lacks. */
#include <pthread.h>

#include "common.h"

static bool ordered;
static CUdeviceptr data;
static CUstream stream;

static void launch_graph(CUgraph graph)
{
    CUgraphExec executable;
    MUST(cuGraphInstantiateWithFlags(&executable, graph, 0));
    MUST(cuGraphLaunch(executable, stream));
}

static void graph_edge(void)
{
    CUgraph graph;
    MUST(cuGraphCreate(&graph, 0));
    CUgraphNode root = add_node(graph, NULL, data, 1), left = add_node(graph, root, data, 2);
    add_node(graph, ordered ? left : root, data, 3);
    launch_graph(graph);
}

static void child_graph(void)
{
    CUgraph graph, child;
    CUgraphNode nested;
    MUST(cuGraphCreate(&graph, 0));
    MUST(cuGraphCreate(&child, 0));
    add_node(child, NULL, data, 1);
    MUST(cuGraphAddChildGraphNode(&nested, graph, NULL, 0, child));
    add_node(graph, ordered ? nested : NULL, data, 2);
    launch_graph(graph);
}

/* The call before this one may return before its bytes have arrived. */
static void use_in_another_stream(void)
{
    if (ordered)
        MUST(cuStreamSynchronize(NULL));
    MUST(launch(add, data, 1, stream));
}

static void pageable_upload(void)
{
    MUST(cuMemcpyHtoD(data, (int[N]){0}, BYTES));
    use_in_another_stream();
}

static void device_copy(void)
{
    MUST(cuMemcpyDtoD(data, new_zeros(), BYTES));
    use_in_another_stream();
}

static void fill(void)
{
    MUST(cuMemsetD32(data, 1, N));
    use_in_another_stream();
}

static void print_first(void *values)
{
    show_number("first", *(int *)values);
}

static void host_function(void)
{
    void *pinned;
    MUST(cuMemAllocHost(&pinned, BYTES));
    memset(pinned, 0, BYTES);
    MUST(launch(add, data, 1, stream));
    MUST(cuMemcpyDtoHAsync(pinned, data, BYTES, stream));
    MUST(cuLaunchHostFunc(ordered ? stream : NULL, print_first, pinned));
}

/* The kernel's atomic has the scope of the system, and the host's update is atomic too, or is not. */
static void system_atomic(void)
{
    static const char code[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                               ".visible .entry count(.param .u64 counter, .param .u32 unused)\n{\n.reg .b64 %rd0;\n"
                               "ld.param.u64 %rd0, [counter];\nred.sys.global.add.u32 [%rd0], 1;\nret;\n}\n";
    CUfunction count;
    int *counter;
    MUST(cuModuleLoadData(&module, code));
    MUST(cuModuleGetFunction(&count, module, "count"));
    MUST(cuMemAllocHost((void **)&counter, sizeof *counter));
    *counter = 0;
    MUST(launch(count, (CUdeviceptr)counter, 0, stream));
    if (ordered)
        __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
    else
        *counter = 1;
}

static void pool_free(void)
{
    MUST(cuMemAllocAsync(&data, BYTES, stream));
    MUST(cuMemsetD32Async(data, 0, N, stream));
    MUST(cuStreamSynchronize(stream));
    MUST(launch(add, data, 1, stream));
    MUST(cuMemFreeAsync(data, ordered ? stream : NULL));
}

/* The kernel never waits for the one that it depends on. */
static void programmatic_edge(void)
{
    CUgraph graph;
    CUlaunchAttribute overlap = {CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                 .value.programmaticStreamSerializationAllowed = !ordered};
    MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    MUST(launch(add, data, 1, stream));
    MUST(cuLaunchKernelEx(&(CUlaunchConfig){1, 1, 1, N, 1, 1, 0, stream, &overlap, 1}, add,
                          (void *[]){&data, &(int){2}}, NULL));
    MUST(cuStreamEndCapture(stream, &graph));
    launch_graph(graph);
}

static void *add_in_own_stream(void *unused)
{
    MUST(cuCtxSetCurrent(context));
    MUST(launch(add, data, 1, ordered ? CU_STREAM_LEGACY : CU_STREAM_PER_THREAD));
    return unused;
}

static void per_thread_streams(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, add_in_own_stream, NULL);
    pthread_join(thread, NULL);
    MUST(launch(add, data, 1, CU_STREAM_PER_THREAD));
}

static void peer_copy(void)
{
    CUcontext peer;
    MUST(launch(add, data, 1, NULL));
    MUST(cuDevicePrimaryCtxRetain(&peer, 1));
    MUST(cuCtxSetCurrent(peer));
    CUdeviceptr copy = new_zeros();
    MUST(ordered ? cuMemcpyPeer(copy, peer, data, context, BYTES)
                 : cuMemcpyPeerAsync(copy, peer, data, context, BYTES, NULL));
}

/* No race, but a call that the stand-in lacks. */
static void lacking(void)
{
    CUipcMemHandle handle;
    MUST(launch(add, data, 1, stream));
    show("sharing", cuIpcGetMemHandle(&handle, data));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"graph_edge", graph_edge},
        {"child_graph", child_graph},
        {"pageable_upload", pageable_upload},
        {"device_copy", device_copy},
        {"fill", fill},
        {"host_function", host_function},
        {"system_atomic", system_atomic},
        {"pool_free", pool_free},
        {"programmatic_edge", programmatic_edge},
        {"per_thread_streams", per_thread_streams},
        {"peer_copy", peer_copy},
        {"lacking", lacking},
    };
    start();
    ordered = argc > 2;
    data = new_zeros();
    stream = new_stream(CU_STREAM_NON_BLOCKING);
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0)
            cases[i].run();
    MUST(cuCtxSynchronize());
    return 0;
}
