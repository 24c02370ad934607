/* Summing n terms in another order moves the result by about 0.2 * epsilon * sqrt(n) times the size of the partial
 * sums (one standard deviation). The derived tolerance allows ten times that. */
#include "model/derived_tolerance.h"

#include <stdio.h>

#include "base/types.h"

enum {
    FEW_ELEMENTS = 32,      /* below this, the outputs say little of their own typical size */
    MOST_CANCELLATION = 32, /* how much larger than a result its partial sums are taken to be, at most */
    USUAL_CANCELLATION = 8,
    ASSUMED_DEPTH = 1 << 20, /* terms in a sum, where the inputs are unknown */
};
static const double MOST_RTOL = 0.25;

/* The upper quartile of the non-zero magnitudes: a few outliers, or a mask of -FLT_MAX, must not loosen the rest. */
static double typical_size(const uint64_t *bins, double most)
{
    uint64_t total = 0, seen = 0;
    for (int bin = 0; bin < sb_bin(SB_SENTINEL); bin++)
        total += bins[bin];
    for (int bin = 0; total > 0 && bin < sb_bin(SB_SENTINEL); bin++) {
        seen += bins[bin];
        if (4 * seen >= 3 * total)
            return fmin(sb_bin_edge(bin), most);
    }
    return 0;
}

SbDerivedTolerance sb_tolerance_derive(SbToleranceFacts facts)
{
    double outputs = facts.output_count, size = typical_size(facts.bins, facts.most);
    double fan_in = ceil(fmax(1, facts.input_counts[0] / outputs) * facts.repeat);
    /* The narrow types have no precision to spare for that. */
    double cancellation = outputs < FEW_ELEMENTS      ? MOST_CANCELLATION
                          : sb_width(facts.type) > 16 ? USUAL_CANCELLATION
                                                      : 1;
    size = fmax(size, fmin(facts.input_rms * sqrt(fan_in), cancellation * size));
    if (facts.busiest * facts.repeat > fan_in) {
        fan_in = facts.busiest * facts.repeat;
        size = fmax(size, fmin(facts.input_rms * sqrt(fan_in), facts.most));
    }

    /* The sizes cannot tell an elementwise operation from a matrix product or a normalisation of rows, so allow for the
     * depth that those would have. They accumulate in f32 or better, which keeps this small for the narrow types. */
    double depth =
        facts.inputs_unknown ? ASSUMED_DEPTH : sqrt(facts.input_counts[0] * fmax(1, facts.input_counts[1] / outputs));
    /* Nothing accumulates in 8 bits. Such a result is a sum in f16 or better, which may then round one step apart. */
    bool is_fp8 = sb_width(facts.type) == 8;
    double epsilon = ldexp(1, -(int)sb_type_info(is_fp8 ? SB_F16 : facts.type)->fraction_bits);
    double rtol = fmax(epsilon * (4 + 2 * sqrt(fan_in)), fmin(epsilon, FLT_EPSILON) * 2 * sqrt(depth));
    rtol = fmin(rtol, MOST_RTOL);

    /* Subnormal results have no relative accuracy, so a few steps are always allowed. */
    SbDerivedTolerance derived = {.tolerance = {.atol = rtol * size, .rtol = rtol, .ulp = is_fp8 ? 1 : 4}};
    double step = is_fp8 ? ldexp(facts.most, -(int)sb_type_info(facts.type)->fraction_bits) : 0;
    bool hides_a_term = fan_in > 1 && facts.input_rms > 0 && fmax(step, rtol * (size + facts.most)) > facts.input_rms;
    if (facts.inputs_unknown) {
        snprintf(derived.basis, sizeof derived.basis, "derived for %s, unknown inputs, values near %.2g",
                 sb_type_info(facts.type)->name, size);
        return derived;
    }
    snprintf(derived.basis, sizeof derived.basis, "derived for %s, %.0f input%s per output, values near %.2g%s",
             sb_type_info(facts.type)->name, fan_in, fan_in == 1 ? "" : "s", size,
             hides_a_term ? "; a lost input could pass" : "");
    return derived;
}
