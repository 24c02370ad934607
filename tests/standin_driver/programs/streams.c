/* Streams, events, host functions and waits for values. */
#include "common.h"

static void double_last(void *values)
{
    ((int *)values)[N - 1] *= 2;
}

static void keep_status(CUstream stream, CUresult status, void *kept)
{
    (void)stream;
    *(CUresult *)kept = status;
}

int main(void)
{
    start();
    CUstream first = new_stream(CU_STREAM_NON_BLOCKING), second = new_stream(CU_STREAM_NON_BLOCKING), refused;
    CUevent begin = new_event(0), end = new_event(0), untimed = new_event(CU_EVENT_DISABLE_TIMING);
    CUdeviceptr data = new_zeros(), flag = new_zeros();
    float milliseconds;
    show("unknown flags", cuStreamCreate(&refused, 8));
    show("querying an event that was never recorded", cuEventQuery(end));
    show("timing it", cuEventElapsedTime(&milliseconds, begin, end));

    MUST(cuEventRecord(begin, first));
    MUST(launch(add, data, 1, first));
    MUST(cuEventRecord(untimed, first));
    MUST(cuStreamWaitEvent(second, untimed, 0));
    MUST(launch(add, data, 2, second));
    MUST(cuEventRecord(end, second));
    MUST(cuEventSynchronize(end));
    MUST(cuEventElapsedTime(&milliseconds, begin, end));
    show_number("time has passed", milliseconds > 0);
    show("timing an event without timing", cuEventElapsedTime(&milliseconds, begin, untimed));
    show_number("after two streams", last_of(data));

    int *pinned;
    CUresult status = CUDA_ERROR_UNKNOWN;
    MUST(cuMemAllocHost((void **)&pinned, BYTES));
    MUST(cuMemcpyDtoHAsync(pinned, data, BYTES, first));
    MUST(cuLaunchHostFunc(first, double_last, pinned));
    MUST(cuMemcpyHtoDAsync(data, pinned, BYTES, first));
    MUST(cuStreamAddCallback(first, keep_status, &status, 0));
    show_number("after a host function", last_of(data));
    show("a callback's status", status);

    MUST(cuStreamWaitValue32(first, flag, 1, CU_STREAM_WAIT_VALUE_EQ));
    MUST(launch(add, data, 1, first));
    show("a stream that waits for a value", cuStreamQuery(first));
    MUST(cuStreamWriteValue32(second, flag, 1, 0));
    show_number("after the value is written", last_of(data));
    show("an idle stream", cuStreamQuery(first));
    MUST(cuStreamDestroy(first));
    MUST(cuEventDestroy(end));
    return 0;
}
