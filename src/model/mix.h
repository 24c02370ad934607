/* The hash of one word, in the sums that a result holds. The host and the device share it. */
#pragma once

#include "base/element.h"

/* Bytes that are hashed as one. Places count from the last such boundary before a pointer. */
enum { SB_VECTOR = 16 };

/* XXH64's avalanche, which is one to one. */
SB_INLINE uint64_t sb_hash_word(uint64_t value)
{
    value = (value ^ value >> 33) * 0xc2b2ae3d27d4eb4f;
    value = (value ^ value >> 29) * 0x165667b19e3779f9;
    return value ^ value >> 32;
}
