// What the programs that are traced share. Each prints only what must be the same traced and untraced.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define CHECK(call)                                                             \
    do {                                                                        \
        if (int failure = (int)(call)) {                                        \
            fprintf(stderr, "line %d: %s gave %d\n", __LINE__, #call, failure); \
            exit(9);                                                            \
        }                                                                       \
    } while (0)

// On the simulator, everything is smaller. observed.h's Scale has the sizes that the tests must know.
#ifndef SIMULATED
#define SIMULATED 0
#endif

constexpr int N = SIMULATED ? 1 << 10 : 1 << 18, BLOCK = SIMULATED ? 64 : 256, GRID = N / BLOCK;

#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

template <typename T> T *zeros(size_t count)
{
    T *array;
    CHECK(cudaMalloc(&array, count * sizeof(T)));
    CHECK(cudaMemset(array, 0, count * sizeof(T)));
    return array;
}

inline std::vector<float> noise(size_t count, uint32_t seed)
{
    std::vector<float> values(count);
    for (float &value : values) {
        seed = seed * 1664525 + 1013904223;
        value = (seed >> 8) / float(1 << 23) - 1;
    }
    return values;
}

template <typename T> T *uploaded(const std::vector<T> &values)
{
    T *array = zeros<T>(values.size());
    CHECK(cudaMemcpy(array, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
    return array;
}

template <typename T> void show(const char *name, const T *array, size_t count)
{
    std::vector<uint8_t> bytes(count * sizeof(T));
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(bytes.data(), array, bytes.size(), cudaMemcpyDefault));
    uint64_t hash = 0;
    for (uint8_t byte : bytes)
        hash = hash * 1099511628211 + byte + 1;
    printf("%s %016lx\n", name, hash);
    fflush(stdout);
}
