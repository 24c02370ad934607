#include "isa/bounds.h"

#include <math.h>

#include "sim/isa/mnemonic.h"

/* A result is close if it is within any of the three. */
struct Bound {
    const char *pattern;
    uint64_t ulp;
    double relative, absolute;
    bool periodic; /* then `absolute` holds within 2 pi of zero */
};

/* No looser than the errors that the PTX manual states, once both results are rounded.
 * It states none for f64; the .ftz forms there fill only the upper word. */
static const Bound bounds[] = {
    {"rcp|sqrt approx [ftz] f32", .ulp = 1},
    {"rsqrt|ex2 approx [ftz] f32", .ulp = 2},
    {"div approx|full [ftz] f32", .ulp = 2},
    {"lg2 approx [ftz] f32", .relative = 0x1p-22, .absolute = 0x1p-22},
    {"sin|cos approx [ftz] f32", .absolute = 0x1p-20 / G_SQRT2, .periodic = true},
    {"tanh approx f32", .relative = 0x1p-11},
    {"ex2|tanh approx [ftz] f16|f16x2|bf16|bf16x2", .ulp = 1},
    {"rsqrt approx f64", .ulp = 1},
    {"rcp|rsqrt approx ftz f64", .ulp = UINT64_C(1) << 32},
};

const Bound *bound_find(const char *mnemonic)
{
    SbMnemonic parsed;
    if (sb_mnemonic_parse(mnemonic, "", &parsed))
        for (size_t i = 0; i < G_N_ELEMENTS(bounds); i++)
            if (sb_mnemonic_matches(&parsed, bounds[i].pattern))
                return &bounds[i];
    return NULL;
}

/* Beyond 100 pi, PTX promises nothing. */
static double periodic_error(const Bound *bound, double source)
{
    return fabs(source) <= 2 * G_PI ? bound->absolute : fabs(source) <= 100 * G_PI ? exp2(-14.7) : INFINITY;
}

static bool element_is_close(const Bound *bound, const SbScalar *type, uint64_t source, uint64_t got, uint64_t want)
{
    double got_value = sb_scalar_decode(type, got), want_value = sb_scalar_decode(type, want);
    if (!isfinite(got_value) || !isfinite(want_value))
        return got == want;
    double error = fabs(got_value - want_value);
    double absolute = bound->periodic ? periodic_error(bound, sb_scalar_decode(type, source)) : bound->absolute;
    return MAX(got, want) - MIN(got, want) <= bound->ulp || error < bound->relative * fabs(want_value) ||
           error < absolute;
}

bool bound_holds(const Bound *bound, const SbScalar *type, uint64_t source, uint64_t got, uint64_t want)
{
    for (unsigned shift = 0; shift < type->bits * type->count; shift += type->bits)
        if (!element_is_close(bound, type, source >> shift, got >> shift & type->mask, want >> shift & type->mask))
            return false;
    return true;
}
