/* The element types. Device code includes this header too, so it needs nothing but stdint.h. */
#pragma once

#include <stdint.h>

/* Records store these numbers, so a new type goes last. */
typedef enum {
    SB_F16,
    SB_BF16,
    SB_F32,
    SB_F64,
    SB_I8,
    SB_U8,
    SB_I16,
    SB_U16,
    SB_I32,
    SB_U32,
    SB_I64,
    SB_U64,
    SB_E4M3, /* has no infinity, and one NaN of each sign */
    SB_E5M2,
    SB_TYPE_COUNT,
} SbType;

#ifdef __CUDACC__
#define SB_INLINE static __device__ __forceinline__
#else
#define SB_INLINE static inline __attribute__((always_inline))
#endif
