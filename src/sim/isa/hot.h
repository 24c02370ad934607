/* Marks the functions where a simulation spends its time. */
#pragma once

/* Loops over lanes are built for AVX2 as well, and the loader picks. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define SB_HOT __attribute__((target_clones("avx2", "default")))
#else
#define SB_HOT
#endif
