// The calls as `--default-stream per-thread` names them. Only the per-thread stream can be captured.
#define CUDA_API_PER_THREAD_DEFAULT_STREAM
#include "expect.h"

void per_thread_calls(const void *add)
{
    int *values = new_zeros(2), three = 3;
    void *arguments[] = {&values, &three};
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    size_t count = 0;
    OK(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
    OK(cudaMemsetAsync(values, 1, 1));
    OK(cudaLaunchKernel(add, 1, 1, arguments, 0, nullptr));
    OK(cudaMemcpyAsync(values + 1, values, 4, cudaMemcpyDeviceToDevice));
    OK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    OK(cudaGraphGetNodes(graph, nullptr, &count));
    VALUE("nodes", count);
    OK(cudaGraphInstantiate(&exec, graph, 0));
    OK(cudaGraphLaunch(exec, nullptr));
    VALUE("the result", read_int(values + 1));
}
