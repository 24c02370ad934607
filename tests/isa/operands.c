/* The probes' operands. A change here needs a new recording. */
#include "isa/probe.h"

enum { EDGE_COUNT = 32 };

/* SplitMix64 */
static uint64_t next(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static uint64_t below(uint64_t *state, uint64_t limit)
{
    return next(state) % limit;
}

static uint64_t integer_edge(const SbScalar *type, unsigned index)
{
    uint64_t top = type->mask ^ type->mask >> 1;
    const uint64_t edges[EDGE_COUNT] = {
        0,      1,      2,        3,         7,          8,          15,         16,
        31,     32,     33,       63,        64,         127,        128,        255,
        256,    -1,     -2,       -128,      top,        top - 1,    top + 1,    0x7fff,
        0x8000, 0xffff, 0x800000, 0x1000001, 0x7fffffff, 0x80808080, 0xffffffff, 0x5555555555555555,
    };
    return edges[index];
}

static uint64_t float_one(const SbScalar *type)
{
    return ((UINT64_C(1) << (type->exponent_bits - 1)) - 1) << type->fraction_bits;
}

static uint64_t float_edge(const SbScalar *type, unsigned index)
{
    uint64_t unit = UINT64_C(1) << type->fraction_bits, one = float_one(type), infinity = type->sign - unit;
    uint64_t quiet_nan = infinity + unit / 2 + index % 2, signalling_nan = infinity + 1 + index % 2 * (unit / 4);
    const uint64_t edges[EDGE_COUNT / 2] = {
        0,
        1,
        unit - 1,
        unit,
        unit + 1,
        one - unit,
        one - 2,
        one - 1,
        one,
        one + 1,
        one + unit / 2,
        one + unit + unit / 4,
        infinity - 1,
        infinity,
        quiet_nan,
        signalling_nan,
    };
    return edges[index / 2] | (index % 2 ? type->sign : 0);
}

/* Long runs of zeros or ones make ties and near-ties at every precision. */
static uint64_t patterned_bits(uint64_t *state, unsigned width)
{
    uint64_t bits = next(state), run = UINT64_MAX << below(state, width);
    switch (below(state, 5)) {
    case 0:
        return bits & run;
    case 1:
        return (bits & run) + 1;
    case 2:
        return (bits & run) - 1;
    case 3:
        return bits | run;
    default:
        return bits;
    }
}

static uint64_t random_integer(const SbScalar *type, uint64_t *state)
{
    uint64_t bits = patterned_bits(state, type->bits) & type->mask;
    switch (below(state, 4)) {
    case 0:
        return below(state, type->bits + 8);
    case 1:
        bits >>= below(state, type->bits);
        return below(state, 2) ? bits : -bits;
    default:
        return bits;
    }
}

static uint64_t random_float(const SbScalar *type, uint64_t *state)
{
    /* Ordinary sizes, the integers' limits, and where each narrower format overflows and underflows. */
    static const struct {
        int first, count;
    } exponents[] = {{-4, 10}, {-4, 10}, {-1, 10}, {-27, 19}, {14, 3}, {6, 60}, {-151, 27}, {-127, 2}, {125, 4}};
    uint64_t range = below(state, G_N_ELEMENTS(exponents) + 1), bits = next(state);
    if (range == G_N_ELEMENTS(exponents))
        return bits;
    int64_t exponent = exponents[range].first + (int64_t)below(state, (uint64_t)exponents[range].count);
    uint64_t unit = UINT64_C(1) << type->fraction_bits;
    uint64_t magnitude = (float_one(type) + (uint64_t)exponent * unit) & (type->sign - unit);
    return (bits & type->sign) | magnitude | (patterned_bits(state, type->fraction_bits) & (unit - 1));
}

/* `previous` is the same element of the input before, which a random one sometimes nearly cancels or equals. */
static uint64_t edge_or_random(const SbScalar *type, unsigned input, unsigned index, uint64_t previous, uint64_t *state)
{
    bool is_float = sb_scalar_is_float(type);
    if (type->bits == 1)
        return next(state);
    if (index < EDGE_COUNT * EDGE_COUNT) {
        unsigned edge = input == 0 ? index : input == 1 ? index / EDGE_COUNT : (unsigned)next(state);
        return (is_float ? float_edge : integer_edge)(type, edge % EDGE_COUNT);
    }
    if (input > 0 && below(state, 8) == 0) {
        uint64_t sign = next(state) & type->sign;
        return previous ^ sign ^ below(state, 4);
    }
    return is_float ? random_float(type, state) : random_integer(type, state);
}

static uint64_t draw_edges(const Probe *probe, unsigned input, unsigned index, uint64_t previous, uint64_t *state)
{
    const SbScalar *type = probe->inputs[input].type;
    unsigned pairs = EDGE_COUNT * EDGE_COUNT, width = type->bits * type->count;
    if (probe->input_count == 1 && index >= 2 * EDGE_COUNT)
        index += pairs;
    uint64_t bits = edge_or_random(type, input, index, previous, state) & type->mask;
    if (type->count == 2) {
        unsigned other = index < pairs ? (index * 37 + 11) % pairs : index;
        bits |= (edge_or_random(type, input, other, previous >> type->bits, state) & type->mask) << type->bits;
    }
    /* Instructions must ignore what lies above a narrow operand. */
    return width == 8 || width == 16 ? bits | next(state) << width : bits;
}

static uint64_t draw_exact(const SbScalar *type, uint64_t *state)
{
    if (!sb_scalar_is_float(type))
        return type->bits == 32 ? integer_edge(type, below(state, EDGE_COUNT)) : next(state);
    uint64_t bits = 0;
    for (unsigned shift = 0; shift < 32; shift += type->bits)
        bits |= sb_scalar_encode(type, ((double)below(state, 15) - 7) / 2, SB_NEAREST_EVEN) << shift;
    /* A tf32 register's low bits are to be ignored. */
    return type->bits == 19 ? bits << 13 | below(state, 1 << 13) : bits;
}

/* Each four bits are two different indices. A tf32 element takes both, so they are neighbours. */
static uint64_t draw_metadata(const SbScalar *type, bool ordered, uint64_t *state)
{
    static const uint8_t pairs[] = {0x4, 0xe, 0x8, 0x9, 0xc, 0xd, 0x1, 0x2, 0x3, 0x6, 0x7, 0xb};
    uint64_t bits = 0;
    for (int i = 0; i < 8; i++)
        bits = bits << 4 | pairs[below(state, type->bits == 19 ? 2 : ordered ? 6 : 12)];
    return bits;
}

static uint64_t draw(const Probe *probe, unsigned input, unsigned index, uint64_t previous, uint64_t *state)
{
    uint64_t warp_state = index / 32 * MOST_INPUTS + input, warp_bits = next(&warp_state);
    switch (probe->inputs[input].draw) {
    case DRAW_EDGES:
        return draw_edges(probe, input, index, previous, state);
    case DRAW_EXACT:
        return draw_exact(probe->inputs[input].type, state);
    case DRAW_ORDERED_METADATA:
    case DRAW_METADATA:
        return draw_metadata(probe->inputs[input].type, probe->inputs[input].draw != DRAW_METADATA, state);
    case DRAW_PER_WARP:
        return index / 32 % 2 ? warp_bits : UINT64_MAX;
    case DRAW_FEW:
        return warp_bits ^ below(state, 1 + index / 64 % 4) << (index / 256 % 2 * 31);
    default:
        return next(state);
    }
}

uint64_t *probe_inputs(const Probe *probe)
{
    uint64_t *inputs = g_new(uint64_t, (size_t)probe->input_count * probe->cases), state = 0;
    for (unsigned index = 0; index < probe->cases; index++) {
        uint64_t previous = 0;
        for (unsigned input = 0; input < probe->input_count; input++)
            inputs[input * probe->cases + index] = previous = draw(probe, input, index, previous, &state);
    }
    return inputs;
}
