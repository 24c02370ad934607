/* How a warp holds a matrix, on sm_80 and later.
 *
 * A matrix is cut into tiles of 8 lines. In each, lane l holds `run` neighbouring elements of line l / 4, from place
 * (l % 4) * run. For A and B, a line runs along k. */
#pragma once

#include <glib.h>

#include "sim/isa/scalar.h"

typedef struct {
    const SbScalar *type;
    uint8_t lines, places, run, registers;
    uint8_t elements; /* distinct ones, in each lane */
    bool stacked;     /* tiles come in pairs, one below the other */
    bool padded;      /* each fp4 or fp6 element has a byte to itself */
} SbFragment;

static inline unsigned fragment_element_bits(const SbFragment *fragment)
{
    return fragment->padded ? 8 : fragment->type->bits == 19 ? 32 : fragment->type->bits; /* tf32 */
}

typedef struct {
    unsigned line, place;
} SbPosition;

/* Where lane 0's element `index` lies. wmma's f16 fragments are longer than they need be, and repeat themselves. */
static inline SbPosition fragment_origin(const SbFragment *fragment, unsigned index)
{
    index %= fragment->elements;
    unsigned run = fragment->run, tile = index / run, across = fragment->places / (4 * run);
    g_assert(across > 0);
    unsigned stacked = fragment->stacked ? 2 : 1, stack = tile / stacked;
    return (SbPosition){8 * (stack / across * stacked + tile % stacked), stack % across * 4 * run + index % run};
}

static inline SbPosition fragment_position(const SbFragment *fragment, SbPosition origin, unsigned lane)
{
    return (SbPosition){origin.line + lane / 4, origin.place + lane % 4 * fragment->run};
}
