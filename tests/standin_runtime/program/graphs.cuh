static void show_size(const char *what, cudaGraph_t graph)
{
    size_t nodes = 0, edges = 0;
    OK(cudaGraphGetNodes(graph, nullptr, &nodes));
#if CUDART_VERSION >= 13000
    OK(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges));
#else
    OK(cudaGraphGetEdges(graph, nullptr, nullptr, &edges));
#endif
    printf("%s: %zu nodes, %zu edges\n", what, nodes, edges);
}

static cudaGraph_t capture_diamond(cudaStream_t stream, int *values, int amount)
{
    cudaStream_t side;
    cudaEvent_t event;
    cudaGraph_t graph;
    cudaStreamCaptureStatus status;
    OK(cudaStreamCreate(&side));
    OK(cudaEventCreate(&event));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(cudaMemsetAsync(values, 0, 8, stream));
    OK(cudaEventRecord(event, stream));
    OK(cudaStreamWaitEvent(side, event));
    OK(cudaStreamGetCaptureInfo(side, &status));
    EXPECT(status == cudaStreamCaptureStatusActive);
    add<<<1, 1, 0, stream>>>(values, 1);
    add<<<1, 1, 0, side>>>(values + 1, amount);
    OK(cudaEventRecord(event, side));
    OK(cudaStreamWaitEvent(stream, event));
    add<<<1, 2, 0, stream>>>(values, 10);
    OK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

static void capture()
{
    int *values = new_zeros(2);
    cudaStream_t stream;
    cudaGraphExec_t exec;
    cudaGraphExecUpdateResultInfo update;
    OK(cudaStreamCreate(&stream));
    cudaGraph_t graph = capture_diamond(stream, values, 2);
    show_size("a diamond", graph);
    VALUE("before its launch", read_int(values + 1));
    OK(cudaGraphInstantiate(&exec, graph, 0));
    OK(cudaGraphLaunch(exec, stream));
    VALUE("after it", read_int(values + 1));
    OK(cudaGraphExecUpdate(exec, capture_diamond(stream, values, 5), &update));
    OK(cudaGraphLaunch(exec, stream));
    VALUE("updated", read_int(values + 1));
    OK(cudaGraphExecDestroy(exec));
    OK(cudaGraphDestroy(graph));

    SHOW("capturing the legacy stream", cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    SHOW("a wait during capture", cudaStreamSynchronize(stream));
    SHOW("its end", cudaStreamEndCapture(stream, &graph));
}

static void graphs()
{
    int *values = new_zeros(2), *pinned, amount = 3;
    void *arguments[] = {&values, &amount};
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaGraphNode_t fill, kernel, to_symbol, from_symbol, host;
    OK(cudaMallocHost(&pinned, 4));
    OK(cudaGraphCreate(&graph, 0));
    cudaMemsetParams fill_params = {values, 0, 100, 4, 2, 1};
    cudaKernelNodeParams kernel_params = {(void *)add, 1, 2, 0, arguments}, read_kernel;
    cudaHostNodeParams host_params = {double_it, pinned};
    OK(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &fill_params));
    OK(cudaGraphAddKernelNode(&kernel, graph, &fill, 1, &kernel_params));
    OK(cudaGraphAddMemcpyNodeToSymbol(&to_symbol, graph, &kernel, 1, table, values, 8, 4, cudaMemcpyDeviceToDevice));
    OK(cudaGraphAddMemcpyNodeFromSymbol(&from_symbol, graph, &to_symbol, 1, pinned, table, 4, 8,
                                        cudaMemcpyDeviceToHost));
    OK(cudaGraphAddHostNode(&host, graph, nullptr, 0, &host_params));
#if CUDART_VERSION >= 13000
    OK(cudaGraphAddDependencies(graph, &from_symbol, &host, nullptr, 1));
#else
    OK(cudaGraphAddDependencies(graph, &from_symbol, &host, 1));
#endif
    show_size("a chain", graph);

    cudaMemcpy3DParms copy;
    OK(cudaGraphKernelNodeGetParams(kernel, &read_kernel));
    OK(cudaGraphMemcpyNodeGetParams(from_symbol, &copy));
    EXPECT(read_kernel.func == (void *)add && copy.dstPtr.ptr == pinned);
    printf("read back: %u threads, amount %d, %zu bytes of kind %d\n", read_kernel.blockDim.x,
           *(int *)read_kernel.kernelParams[1], copy.extent.width, copy.kind);

    auto run = [&](const char *what) {
        OK(cudaGraphLaunch(exec, nullptr));
        OK(cudaStreamSynchronize(nullptr));
        VALUE(what, *pinned);
    };
    OK(cudaGraphInstantiate(&exec, graph, 0));
    run("as built");
    amount = 4;
    OK(cudaGraphExecKernelNodeSetParams(exec, kernel, &kernel_params));
    run("with another argument");
    OK(cudaGraphNodeSetEnabled(exec, kernel, 0));
    run("without the kernel");

#if CUDART_VERSION >= 12030
    cudaGraphNodeParams general = {cudaGraphNodeTypeMemcpy};
    cudaGraphNode_t last;
    general.memcpy.copyParams = copy;
    general.memcpy.copyParams.srcPtr.ptr = values;
    general.memcpy.copyParams.srcPos = {};
#if CUDART_VERSION >= 13000
    OK(cudaGraphAddNode(&last, graph, &host, nullptr, 1, &general));
#else
    OK(cudaGraphAddNode(&last, graph, &host, 1, &general));
#endif
    OK(cudaGraphInstantiate(&exec, graph, 0));
    OK(cudaGraphLaunch(exec, nullptr));
    OK(cudaDeviceSynchronize());
    EXPECT(*pinned == 103);
#endif
}
