/* How undefined bits pass through instructions that keep parts of a register apart, so that garbage in a part that is
 * never stored raises no alarm. */
#include "sim/isa/rule.h"

static uint64_t in_place(G_GNUC_UNUSED const SbModifiers *modifiers, SbLane *lane)
{
    return lane->a | lane->b | lane->c;
}

/* Carries only travel up. */
static uint64_t upward(const SbModifiers *modifiers, SbLane *lane)
{
    uint64_t undefined = in_place(modifiers, lane);
    return undefined | -undefined;
}

static uint64_t within_halves(const SbModifiers *modifiers, SbLane *lane)
{
    const SbScalar *to = modifiers->types[0], *from = modifiers->types[1];
    uint64_t undefined = in_place(modifiers, lane);
    /* A cvt that packs two sources puts the first on top, and so it does its random bits. */
    bool high = from->count == 2 ? undefined >> from->bits : lane->a | lane->c >> 16;
    bool low = from->count == 2 ? undefined & from->mask : lane->b | (lane->c & 0xffff);
    unsigned bits = to->bits * to->count / 2;
    uint64_t half = (UINT64_C(1) << bits) - 1;
    return (high ? half << bits : 0) | (low ? half : 0);
}

void sb_spread_in_place(const SbForm *form, void *const *destinations, const void *const *sources)
{
    sb_each_lane(form, destinations, sources, in_place);
}

void sb_spread_upward(const SbForm *form, void *const *destinations, const void *const *sources)
{
    sb_each_lane(form, destinations, sources, upward);
}

void sb_spread_within_halves(const SbForm *form, void *const *destinations, const void *const *sources)
{
    sb_each_lane(form, destinations, sources, within_halves);
}
