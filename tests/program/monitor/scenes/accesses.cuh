// How the scenes' kernels reach memory. On a GPU the Sanitizer API puts the monitor's callbacks before each access. The
// simulator runs PTX, so with CALLS_PATCHES the kernels call them themselves, with the data that sanitizer/mock.c gives.
#pragma once

#include <cstdint>

#ifdef CALLS_PATCHES
#include "program/monitor/device/patches.cu"

extern "C" {
__device__ SbRunControl *callback_data;
}

__device__ void before_access(int line, const void *address, uint32_t size, uint32_t flags, const void *value)
{
    uint64_t pc = line * SB_INSTRUCTION_SIZE;
    bool ends = __isShared(address)
                    ? sb_on_shared(callback_data, pc, __cvta_generic_to_shared(address), size, flags, value)
                    : sb_mark_global(callback_data, pc, (uint64_t)address, size, flags, value) ||
                          sb_on_global(callback_data, pc, (uint64_t)address, size, flags, value);
    if (ends)
        asm volatile("exit;");
}
#define ENTER() sb_mark_entry(callback_data, 0)
#define BARRIER() (sb_on_barrier(callback_data, 0, 0, 0, 0), __syncthreads())
#define WARP_BARRIER() (sb_on_syncwarp(callback_data, 0, ~0u), __syncwarp())
#else
__device__ __forceinline__ void before_access(int, const void *, uint32_t, uint32_t, const void *)
{
}
#define ENTER()
#define BARRIER() __syncthreads()
#define WARP_BARRIER() __syncwarp()
#endif

template <typename T> __device__ __forceinline__ T load_at(int line, const T *address)
{
    before_access(line, address, sizeof(T), 1, nullptr);
    return *address;
}

template <typename T, typename Value> __device__ __forceinline__ void store_at(int line, T *address, Value given)
{
    T value = given;
    before_access(line, address, sizeof(T), 2, &value);
    *address = value;
}

template <typename T> __device__ __forceinline__ T add_at(int line, T *address, T value)
{
    before_access(line, address, sizeof(T), 3, nullptr);
    return atomicAdd(address, value);
}

#define LOAD(place) load_at(__LINE__, &(place))
#define STORE(place, value) store_at(__LINE__, &(place), value)
#define ADD(place, value) add_at(__LINE__, &(place), value)
