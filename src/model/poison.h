/* What uninitialised buffers hold. Device code includes this header too.
 *
 * Poisons rotate: NaN, hugely negative, hugely positive, zero, ordinary. No single one would do: max() drops a NaN,
 * and a flag test tells only zero from the rest. Poisons 0 and 1 differ in every element, so two runs already expose an
 * unwritten one. The low bits vary with the buffer and the place, so that a copy of poison is not taken for poison. */
#pragma once

#include "base/element.h"

typedef struct {
    uint64_t fixed, random_mask, key;
} SbPattern;

/* The pattern's bytes 8 * index to 8 * index + 7. */
SB_INLINE uint64_t sb_pattern_word(SbPattern pattern, uint64_t index)
{
    uint64_t mixed = (pattern.key + index) * 0x9e3779b97f4a7c15u;
    return pattern.fixed | ((mixed ^ mixed >> 32) & pattern.random_mask);
}

#ifndef __CUDACC__
/* So many consecutive poisons include every kind. */
enum { SB_POISON_KINDS = 5 };

/* `buffer` is its index in the cell. */
SbPattern sb_pattern_poison(SbType type, uint32_t buffer, uint64_t poison);
SbPattern sb_pattern_constant(SbType type, uint64_t bits);
void sb_pattern_fill(SbPattern pattern, void *data, uint64_t size);
uint64_t sb_pattern_element(SbPattern pattern, SbType type, uint64_t index);
#endif
