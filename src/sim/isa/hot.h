/* Marks the functions where a simulation spends its time. */
#pragma once

#include "base/element.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Loops over lanes are built for AVX2 as well, and the loader picks. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define SB_HOT __attribute__((target_clones("avx2", "default")))
#else
#define SB_HOT
#endif

/* Copies a multiple of 32 bytes. memcpy would store in halves, which stalls the next operation's full-width loads. */
SB_INLINE void sb_copy_vectors(void *to, const void *from, size_t size)
{
    typedef uint8_t Chunk __attribute__((vector_size(32), aligned(1), may_alias));
#pragma GCC unroll 8
    for (size_t i = 0; i < size / sizeof(Chunk); i++)
        ((Chunk *)to)[i] = ((const Chunk *)from)[i];
}

/* And FMA. Every such processor has F16C too. */
static inline bool sb_host_has_avx2(void)
{
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
    return false;
#endif
}
