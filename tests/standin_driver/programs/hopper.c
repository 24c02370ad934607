/* Clusters, tensor maps, user objects and batches of copies. It needs sm_90. */
#include <semaphore.h>

#include "common.h"

enum { TOO_OLD = 77 };

static void clusters(CUdeviceptr data)
{
    CUlaunchAttribute cluster = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {2, 1, 1}};
    CUlaunchConfig config = {2, 1, 1, N, 1, 1, 0, NULL, &cluster, 1};
    int number;
    MUST(cuOccupancyMaxActiveClusters(&number, add, &config));
    show_number("clusters of two fit", number > 0);
    MUST(cuOccupancyMaxPotentialClusterSize(&number, add, &config));
    show_number("the largest portable cluster", number);
    config.gridDimX = cluster.value.clusterDim.x = 1;
    MUST(cuLaunchKernelEx(&config, add, (void *[]){&data, &(int){3}}, NULL));
    show_number("launched as a cluster", last_of(data));
}

static CUresult encode(CUtensorMap *map, CUdeviceptr data)
{
    return cuTensorMapEncodeTiled(map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, (void *)data, (cuuint64_t[]){8, 4},
                                  (cuuint64_t[]){32}, (cuuint32_t[]){8, 2}, (cuuint32_t[]){1, 1}, 0, 0, 0, 0);
}

static void tensor_maps(CUdeviceptr first, CUdeviceptr second)
{
    CUtensorMap moved, direct;
    show("a misaligned tensor", encode(&moved, first + 4));
    MUST(encode(&moved, first));
    MUST(encode(&direct, second));
    show("replacing the address", cuTensorMapReplaceAddress(&moved, (void *)second));
    show_number("the maps are now the same", memcmp(&moved, &direct, sizeof moved) == 0);
}

static void post(void *semaphore)
{
    sem_post(semaphore);
}

static void user_objects(CUdeviceptr data)
{
    static sem_t destroyed;
    CUuserObject object;
    CUgraph graph;
    CUgraphExec executable;
    sem_init(&destroyed, 0, 0);
    MUST(cuGraphCreate(&graph, 0));
    add_node(graph, NULL, data, 1);
    MUST(cuUserObjectCreate(&object, &destroyed, post, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
    MUST(cuGraphRetainUserObject(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE));
    MUST(cuGraphInstantiateWithFlags(&executable, graph, 0));
    MUST(cuGraphDestroy(graph));
    MUST(cuGraphLaunch(executable, NULL));
    show_number("destroyed while an executable holds it", sem_trywait(&destroyed) == 0);
    MUST(cuGraphExecDestroy(executable));
    MUST(cuCtxSynchronize());
    show_number("destroyed afterwards", sem_wait(&destroyed) == 0);
}

static void batches(CUdeviceptr first, CUdeviceptr second)
{
    static int values[N] = {[N - 1] = 9};
    CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
#if CUDA_VERSION >= 13000
    CUmemcpyAttributes order = {.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};
    MUST(cuMemcpyBatchAsync((CUdeviceptr[]){first, second}, (CUdeviceptr[]){(CUdeviceptr)values, (CUdeviceptr)values},
                            (size_t[]){BYTES, BYTES}, 2, &order, (size_t[]){0}, 1, stream));
#else
    MUST(cuMemcpyHtoDAsync(first, values, BYTES, stream));
    MUST(cuMemcpyHtoDAsync(second, values, BYTES, stream));
#endif
    MUST(launch(add, second, 1, stream));
    show_number("after a batch of copies", last_of(first) + last_of(second));
}

int main(void)
{
    int major;
    start();
    MUST(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0));
    if (major < 9)
        return TOO_OLD;
    clusters(new_zeros());
    tensor_maps(new_zeros(), new_zeros());
    user_objects(new_zeros());
    batches(new_zeros(), new_zeros());
    return 0;
}
