/* What the programs share. They print nothing that depends on the GPU's model. */
#pragma once

#include <cuda.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 32, BYTES = N * sizeof(int) };

/* `add` adds its second argument to each thread's element, `add_offset` the variable `offset`, and `fetch` stores each
 * thread's texel. */
static const char ptx[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                          ".visible .global .align 4 .u32 offset = 5;\n"
                          ".visible .global .attribute(.managed) .align 4 .u32 counter = 7;\n"
#define KERNEL(name, type, body)                                                                \
    ".visible .entry " name "(.param .u64 data, .param " type " value)\n{\n"                    \
    ".reg .b32 %r<6>;\n.reg .b64 %rd<3>;\n"                                                     \
    "ld.param.u64 %rd0, [data];\nmov.u32 %r0, %tid.x;\nmad.wide.u32 %rd1, %r0, 4, %rd0;\n" body \
    "st.global.u32 [%rd1], %r1;\nret;\n}\n"
#define ADD "ld.global.u32 %r1, [%rd1];\nadd.u32 %r1, %r1, %r2;\n"
    KERNEL("add", ".u32", "ld.param.u32 %r2, [value];\n" ADD)
        KERNEL("add_offset", ".u32", "ld.global.u32 %r2, [offset];\n" ADD) KERNEL(
            "fetch", ".u64", "ld.param.u64 %rd2, [value];\ntex.1d.v4.s32.s32 {%r1, %r2, %r3, %r4}, [%rd2, {%r0}];\n");

static CUcontext context;
static CUmodule module;
static CUfunction add;

static inline void show(const char *what, CUresult result)
{
    const char *name = "an unknown result";
    cuGetErrorName(result, &name);
    printf("%s: %s\n", what, name);
}

static inline void show_number(const char *what, long long number)
{
    printf("%s: %lld\n", what, number);
}

static inline void must(const char *call, CUresult result)
{
    if (result) {
        show(call, result);
        exit(1);
    }
}
#define MUST(call) must(#call, call)

static inline void start(void)
{
    MUST(cuInit(0));
    MUST(cuDevicePrimaryCtxRetain(&context, 0));
    MUST(cuCtxSetCurrent(context));
    MUST(cuModuleLoadData(&module, ptx));
    MUST(cuModuleGetFunction(&add, module, "add"));
}

static inline CUdeviceptr new_zeros(void)
{
    CUdeviceptr data;
    MUST(cuMemAlloc(&data, BYTES));
    MUST(cuMemsetD32(data, 0, N));
    MUST(cuCtxSynchronize());
    return data;
}

static inline CUstream new_stream(unsigned flags)
{
    CUstream stream;
    MUST(cuStreamCreate(&stream, flags));
    return stream;
}

static inline CUevent new_event(unsigned flags)
{
    CUevent event;
    MUST(cuEventCreate(&event, flags));
    return event;
}

static inline CUresult launch(CUfunction function, CUdeviceptr data, int value, CUstream stream)
{
    return cuLaunchKernel(function, 1, 1, 1, N, 1, 1, 0, stream, (void *[]){&data, &value}, NULL);
}

/* `after` may be NULL. */
static inline CUgraphNode add_node(CUgraph graph, CUgraphNode after, CUdeviceptr data, int value)
{
    CUgraphNode node;
    CUDA_KERNEL_NODE_PARAMS params = {add, 1, 1, 1, N, 1, 1, .kernelParams = (void *[]){&data, &value}};
    MUST(cuGraphAddKernelNode(&node, graph, &after, after != NULL, &params));
    return node;
}

/* Once the device is idle. */
static inline int last_of(CUdeviceptr data)
{
    int values[N];
    MUST(cuCtxSynchronize());
    MUST(cuMemcpyDtoH(values, data, BYTES));
    return values[N - 1];
}
