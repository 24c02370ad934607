/* Launches that are refused, and a fault, whose error sticks. */
#include "common.h"

int main(void)
{
    start();
    CUdeviceptr data = new_zeros();
    void *arguments[] = {&data, &(int){1}};
    show("too many threads", cuLaunchKernel(add, 1, 1, 1, 2048, 1, 1, 0, NULL, arguments, NULL));
    show("too much shared memory", cuLaunchKernel(add, 1, 1, 1, N, 1, 1, 50000, NULL, arguments, NULL));
    show("too many blocks to cooperate", cuLaunchCooperativeKernel(add, 1 << 20, 1, 1, N, 1, 1, 0, NULL, arguments));
    show_number("none of them ran", last_of(data));
    show("launching with a null pointer", launch(add, 0, 1, NULL));
    show("waiting for it", cuCtxSynchronize());
    show("allocating afterwards", cuMemAlloc(&data, 4));
    MUST(cuDevicePrimaryCtxReset(0));
    return 0;
}
