// What every test kernel is given. in[i] is 1 + i % 1000, x is random, raw is uninitialised, and the rest start at
// zero. out and sum are the outputs.
#pragma once

#include <assert.h>

#define KERNEL(name) \
    extern "C" __global__ void name(const int *in, const float *x, int *zero, int *raw, int *out, float *sum)

// test_kernels.c reads the other two arguments.
#define CASE(name, expectation, launch) KERNEL(name)

#define T threadIdx.x
#define B blockIdx.x
#define I (blockIdx.x * blockDim.x + threadIdx.x)
#define ALL 0xffffffffu
#define SHARED(pointer) ((unsigned)__cvta_generic_to_shared(pointer))
