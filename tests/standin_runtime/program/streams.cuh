static void double_it(void *value)
{
    *(int *)value *= 2;
}

static void streams()
{
    cudaStream_t first, second;
    cudaEvent_t start, end, untimed;
    int *values = new_zeros(1), *pinned;
    unsigned flags;
    float milliseconds = -1;
    OK(cudaMallocHost(&pinned, 4));
    OK(cudaStreamCreate(&first));
    OK(cudaStreamCreateWithPriority(&second, cudaStreamNonBlocking, 0));
    OK(cudaStreamGetFlags(second, &flags));
    VALUE("flags", flags);
    OK(cudaEventCreate(&start));
    OK(cudaEventCreate(&end));
    OK(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
    SHOW("an event that was never recorded", cudaEventQuery(start));
    SHOW("the time between two such", cudaEventElapsedTime(&milliseconds, start, end));

    OK(cudaEventRecord(start, first));
    add<<<1, 1, 0, first>>>(values, 1);
    OK(cudaEventRecord(untimed, first));
    OK(cudaStreamWaitEvent(second, untimed));
    add<<<1, 1, 0, second>>>(values, 2);
    OK(cudaMemcpyAsync(pinned, values, 4, cudaMemcpyDeviceToHost, second));
    OK(cudaLaunchHostFunc(second, double_it, pinned));
    OK(cudaStreamAddCallback(
        second, [](cudaStream_t, cudaError_t status, void *value) { *(int *)value += 1 + status; }, pinned, 0));
    OK(cudaEventRecord(end, second));
    OK(cudaEventSynchronize(end));
    VALUE("two kernels, a copy, a host function and a callback", *pinned);
    SHOW("an idle stream", cudaStreamQuery(second));
    OK(cudaEventElapsedTime(&milliseconds, start, end));
    EXPECT(milliseconds >= 0);
    SHOW("the time to an untimed event", cudaEventElapsedTime(&milliseconds, start, untimed));
    for (cudaEvent_t event : {start, end, untimed})
        OK(cudaEventDestroy(event));
    OK(cudaStreamDestroy(first));
    OK(cudaStreamDestroy(second));
}
