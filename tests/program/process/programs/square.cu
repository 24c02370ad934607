// Linked as a program and as a library, with each form of the runtime.
#include <cstdio>

__global__ void square(int *value)
{
    *value *= *value;
    printf("kernel\n");
}

// Its name looks like the runtime's.
extern "C" __attribute__((noinline)) int cudaSquare(int value)
{
    int *on_device;
    cudaMalloc(&on_device, sizeof value);
    cudaMemcpy(on_device, &value, sizeof value, cudaMemcpyHostToDevice);
    square<<<1, 1>>>(on_device);
    cudaMemcpy(&value, on_device, sizeof value, cudaMemcpyDeviceToHost);
    cudaFree(on_device);
    return value;
}

int main()
{
    printf("before\n");
    printf("%d\n", cudaSquare(7));
}
