// How the program states what it expects. A failure is printed, and so differs from expected.txt.
#pragma once

#include <cstdio>
#include <cstring>
#include <cuda_runtime.h>

// Prints what a call returns, and clears the last error.
#define SHOW(what, call) (printf("%s: %s\n", what, cudaGetErrorName(call)), (void)cudaGetLastError())
#define VALUE(what, value) printf("%s: %lld\n", what, (long long)(value))
#define EXPECT(condition) ((condition) ? 0 : printf("%s:%d: not true: %s\n", __FILE__, __LINE__, #condition))
#define OK(call) expect_success(call, __FILE__, __LINE__)

inline void expect_success(cudaError_t status, const char *file, int line)
{
    if (status != cudaSuccess)
        printf("%s:%d: %s\n", file, line, cudaGetErrorName(status));
}

inline int read_int(const int *device)
{
    int value = -1;
    OK(cudaMemcpy(&value, device, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}

inline int *new_zeros(size_t count)
{
    int *device = nullptr;
    OK(cudaMalloc(&device, count * sizeof(int)));
    OK(cudaMemset(device, 0, count * sizeof(int)));
    OK(cudaDeviceSynchronize());
    return device;
}

void per_thread_calls(const void *add);
