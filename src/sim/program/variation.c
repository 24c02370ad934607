#include "sim/program/variation.h"

#include "model/derived_tolerance.h"
#include "model/frequencies.h"
#include "model/host_compare.h"
#include "model/totals.h"

/* The last three are set once a run has differed. */
typedef struct {
    SbDigest first;
    SbFrequencies *frequencies;
    SbTally *tally;
    uint64_t *varying;
    SbDerivedTolerance derived;
} Output;

struct SbVariation {
    SbPool *pool;
    const SbCell *cell;
    const SbRegion *const *firsts;
    const double *written, *inputs;
    Output *outputs;
    SbFrequencies *frequencies;
    uint64_t runs;
};

static SbFrequencies *new_frequencies(SbPool *pool)
{
    return sb_pool_own(pool, sb_frequencies_new(), (GDestroyNotify)g_hash_table_unref);
}

static SbDerivedTolerance derive_tolerance(const SbVariation *variation, size_t index)
{
    const SbBuffer *buffer = &variation->cell->buffers[index];
    if (!sb_type_is_float(buffer->type))
        return (SbDerivedTolerance){.basis = "exact"};
    g_autofree SbTally *values = g_new0(SbTally, 1);
    sb_host_compare(&(SbComparison){buffer->type, 1, buffer->output_count, .tally = (uintptr_t)values,
                                    .got = {(uintptr_t)variation->firsts[index]->data}});
    double size = sb_type_info(buffer->type)->size;
    return sb_tolerance_derive((SbToleranceFacts){
        .type = buffer->type,
        .output_count = variation->written[index] / size,
        .input_counts = {variation->inputs[0] / size, variation->inputs[1] / size},
        .repeat = 1,
        .bins = values->bins[SB_ABSOLUTE],
        .most = values->parts[0].most[SB_ABSOLUTE],
    });
}

static void compare(SbVariation *variation, size_t index, const void *got)
{
    const SbBuffer *buffer = &variation->cell->buffers[index];
    Output *output = &variation->outputs[index];
    if (!output->tally) {
        output->tally = SB_NEW(variation->pool, SbTally, 1);
        output->varying = SB_NEW(variation->pool, uint64_t, buffer->output_count / 64 + 1);
        output->derived = derive_tolerance(variation, index);
    }
    sb_host_compare(&(SbComparison){buffer->type,
                                    1,
                                    buffer->output_count,
                                    output->derived.tolerance,
                                    (uintptr_t)variation->firsts[index]->data,
                                    (uintptr_t)output->tally,
                                    (uintptr_t)output->varying,
                                    {(uintptr_t)got},
                                    {variation->runs}});
}

static bool add_run(SbVariation *variation, const SbRegion *const *regions)
{
    size_t count = variation->cell->buffer_count;
    g_autofree SbDigest *digests = g_new(SbDigest, count);
    bool differs = false;
    for (size_t i = 0; i < count; i++) {
        Output *output = &variation->outputs[i];
        digests[i] = sb_digest(regions[i]->data, sb_output_size(&variation->cell->buffers[i]));
        if (variation->runs == 0)
            *output = (Output){digests[i], .frequencies = new_frequencies(variation->pool)};
        sb_frequencies_add(output->frequencies, digests[i], variation->runs);
        if (!sb_digest_equal(digests[i], output->first)) {
            compare(variation, i, regions[i]->data);
            differs = true;
        }
    }
    sb_frequencies_add(variation->frequencies, sb_digest(digests, count * sizeof *digests), variation->runs++);
    return differs;
}

SbVariation *sb_variation_new(SbPool *pool, const SbCell *cell, const SbRegion *const *firsts, const double *written,
                              const double *inputs)
{
    SbVariation *variation = SB_NEW(pool, SbVariation, 1);
    *variation = (SbVariation){pool,
                               cell,
                               firsts,
                               written,
                               inputs,
                               SB_NEW(pool, Output, cell->buffer_count),
                               .frequencies = new_frequencies(pool)};
    add_run(variation, firsts);
    return variation;
}

bool sb_variation_add(SbVariation *variation, SbRegion *const *outputs)
{
    return add_run(variation, (const SbRegion *const *)outputs);
}

static SbOutputResult result_of(SbPool *pool, const SbVariation *variation, size_t index)
{
    const SbBuffer *buffer = &variation->cell->buffers[index];
    const Output *output = &variation->outputs[index];
    SbOutputResult result = {sb_pool_strdup(pool, buffer->name), buffer->type, buffer->output_count,
                             .spread = sb_frequencies_spread(pool, output->frequencies),
                             .tolerance = SB_NEW(pool, SbUsedTolerance, 1)};
    *result.tolerance =
        (SbUsedTolerance){result.name, output->derived.tolerance,
                          .basis = output->tally ? sb_pool_strdup(pool, output->derived.basis) : "exact"};
    if (!output->tally)
        return result;
    g_autofree SbTotals *totals = g_new0(SbTotals, 1);
    sb_totals_add(totals, output->tally, 1);
    result.between_runs = sb_totals_errors(pool, totals, buffer, variation->runs - 1);
    result.varying = sb_varying_from_bits(pool, output->varying, buffer->output_count);
    return result;
}

SbSeries sb_variation_series(SbPool *pool, const SbVariation *variation)
{
    SbSeries series = {variation->runs, .spread = sb_frequencies_spread(pool, variation->frequencies)};
    for (size_t i = 0; i < variation->cell->buffer_count; i++)
        *SB_APPEND(pool, series.outputs, series.output_count) = result_of(pool, variation, i);
    return series;
}
