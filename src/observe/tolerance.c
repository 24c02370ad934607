/* Summing n terms in another order moves the result by about 0.2 * epsilon * sqrt(n) times the size of the partial
 * sums (one standard deviation). The derived tolerance allows ten times that, which is still far less than one term. */
#include "observe/tolerance.h"

#include "observe/account.h"

enum {
    FEW_ELEMENTS = 32,      /* below this, the outputs say little of their own typical size */
    MOST_CANCELLATION = 32, /* how much larger than a result its partial sums are taken to be, at most */
    USUAL_CANCELLATION = 8,
    INPUT_SAMPLES = 4096,
};
static const double MOST_RTOL = 0.25, SENTINEL = 0x1p100;

typedef struct {
    const SbBuffer *largest;
    double counts[2]; /* of the two largest */
    double repeat;
} Inputs;

static Inputs find_inputs(const SbCell *cell)
{
    Inputs inputs = {.repeat = 1};
    for (uint32_t i = 0; i < cell->buffer_count; i++) {
        const SbBuffer *buffer = &cell->buffers[i];
        bool has_values = buffer->fill == SB_FILL_DATA || (buffer->fill == SB_FILL_CONSTANT && buffer->constant);
        if (!has_values || !sb_cell_reaches(cell, i))
            continue;
        double count = (double)buffer->count;
        inputs.counts[1] = fmax(inputs.counts[1], fmin(count, inputs.counts[0]));
        inputs.counts[0] = fmax(inputs.counts[0], count);
        if (sb_type_is_float(buffer->type) && buffer->count > (inputs.largest ? inputs.largest->count : 0))
            inputs.largest = buffer;
    }
    for (size_t i = 0; i < cell->launch_count; i++)
        inputs.repeat = fmax(inputs.repeat, (double)cell->launches[i].repeat);
    return inputs;
}

static double root_mean_square(const SbBuffer *buffer)
{
    if (buffer->fill == SB_FILL_CONSTANT)
        return fabs(sb_element_value(buffer->type, buffer->constant));
    /* An odd stride does not fall into step with interleaved channels. */
    uint64_t stride = buffer->count / INPUT_SAMPLES | 1, samples = 0;
    double squares = 0;
    for (uint64_t i = 0; i < buffer->count; i += stride, samples++) {
        double value =
            sb_element_value(buffer->type, sb_element_get(buffer->type, g_bytes_get_data(buffer->data, NULL), i));
        squares += fabs(value) < SENTINEL ? value * value : 0;
    }
    return sqrt(squares / (double)MAX(samples, 1));
}

/* The upper quartile of the non-zero magnitudes: a few outliers, or a mask of -FLT_MAX, must not loosen the rest. */
static double typical_size(const SbTotals *census)
{
    const uint64_t *bins = census->bins[SB_ABSOLUTE];
    uint64_t total = 0, seen = 0;
    for (int bin = 0; bin < sb_bin(SENTINEL); bin++)
        total += bins[bin];
    for (int bin = 0; total > 0 && bin < sb_bin(SENTINEL); bin++) {
        seen += bins[bin];
        if (4 * seen >= 3 * total)
            return fmin(sb_bin_edge(bin), census->sums.most[SB_ABSOLUTE]);
    }
    return 0;
}

bool sb_tolerance_choose(const SbCell *cell, const SbBuffer *output, const SbSnapshot *want, SbToleranceRecord *chosen,
                         GError **error)
{
    SbPool *pool = want->observer->pool;
    *chosen = (SbToleranceRecord){.output = sb_pool_strdup(pool, output->name), .any_order = output->any_order};
    if (output->has_tolerance || !sb_type_is_float(output->type)) {
        chosen->tolerance = output->has_tolerance ? output->tolerance : (SbTolerance){0};
        chosen->basis = output->has_tolerance ? "stated" : "exact";
        return true;
    }
    g_autofree SbTotals *census = g_new0(SbTotals, 1);
    if (!sb_compare_snapshots(output, (SbTolerance){0}, want, NULL, 1, census, error))
        return false;

    Inputs inputs = find_inputs(cell);
    double outputs = (double)output->output_count, size = typical_size(census);
    double fan_in = ceil(fmax(1, inputs.counts[0] / outputs) * inputs.repeat);
    /* The narrow types have no precision to spare for that. */
    double cancellation = outputs < FEW_ELEMENTS        ? MOST_CANCELLATION
                          : sb_width(output->type) > 16 ? USUAL_CANCELLATION
                                                        : 1;
    if (inputs.largest)
        size = fmax(size, fmin(root_mean_square(inputs.largest) * sqrt(fan_in), cancellation * size));

    /* The sizes cannot tell an elementwise operation from a matrix product or a normalisation of rows, so allow for the
     * depth that those would have. They accumulate in f32 or better, which keeps this small for the narrow types. */
    double depth = sqrt(inputs.counts[0] * fmax(1, inputs.counts[1] / outputs));
    double epsilon = ldexp(1, -(int)sb_type_info(output->type)->fraction_bits);
    double rtol = fmax(epsilon * (4 + 2 * sqrt(fan_in)), fmin(epsilon, FLT_EPSILON) * 2 * sqrt(depth));
    rtol = fmin(rtol, MOST_RTOL);

    /* Subnormal results have no relative accuracy, so a few steps are always allowed. */
    chosen->tolerance = (SbTolerance){.atol = rtol * size, .rtol = rtol, .ulp = 4};
    chosen->basis = sb_pool_printf(pool, "derived for %s, %.0f input%s per output, values near %.2g",
                                   sb_type_info(output->type)->name, fan_in, fan_in == 1 ? "" : "s", size);
    return true;
}
