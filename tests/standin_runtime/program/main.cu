// Makes the runtime API's calls of the family that its argument names. It prints nothing that depends on the GPU.
#include "expect.h"

__global__ void add(int *values, int amount)
{
    values[blockIdx.x * blockDim.x + threadIdx.x] += amount;
}

#include "copies.cuh"
#include "devices.cuh"
#include "launches.cuh"
#include "memory.cuh"
#include "streams.cuh"
#include "textures.cuh"
// This one uses what those above define.
#include "graphs.cuh"

static void per_thread()
{
    per_thread_calls((const void *)add);
}

static void unsupported()
{
    cudaIpcMemHandle_t handle;
    int *values = new_zeros(1);
    add<<<1, 1>>>(values, 1);
    cudaIpcGetMemHandle(&handle, values);
    SHOW("the last error", cudaGetLastError());
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)();
    } families[] = {
        {"devices", devices},       {"errors", errors},           {"sticky", sticky},   {"launches", launches},
        {"refusals", refusals},     {"memory", memory},           {"symbols", symbols}, {"copies", copies},
        {"textures", textures},     {"streams", streams},         {"capture", capture}, {"graphs", graphs},
        {"per_thread", per_thread}, {"unsupported", unsupported},
    };
    for (const auto &family : families)
        if (argc == 2 && strcmp(argv[1], family.name) == 0) {
            family.run();
            puts("finished");
            return 0;
        }
    return 2;
}
