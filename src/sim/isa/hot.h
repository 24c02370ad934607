/* Marks the functions where a simulation spends its time. */
#pragma once

#include <stdbool.h>

/* Loops over lanes are built for AVX2 as well, and the loader picks. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define SB_HOT __attribute__((target_clones("avx2", "default")))
#else
#define SB_HOT
#endif

/* And FMA. Every such processor has F16C too. */
static inline bool sb_host_has_avx2(void)
{
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
    return false;
#endif
}
