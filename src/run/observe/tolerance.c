#include "run/observe/tolerance.h"

#include "model/derived_tolerance.h"
#include "run/observe/accumulator.h"

enum { INPUT_SAMPLES = 4096 };

/* An odd stride does not fall into step with interleaved channels. */
static uint64_t sample_stride(const SbBuffer *buffer)
{
    return buffer->count / INPUT_SAMPLES | 1;
}

static double value_at(const SbBuffer *buffer, uint64_t index)
{
    return sb_element_value(buffer->type, sb_element_get(buffer->type, g_bytes_get_data(buffer->data, NULL), index));
}

static double root_mean_square(const SbBuffer *buffer)
{
    if (buffer->fill == SB_FILL_CONSTANT)
        return fabs(sb_element_value(buffer->type, buffer->constant));
    uint64_t samples = 0;
    double squares = 0;
    for (uint64_t i = 0; i < buffer->count; i += sample_stride(buffer), samples++) {
        double value = value_at(buffer, i);
        squares += fabs(value) < SB_SENTINEL ? value * value : 0;
    }
    return sqrt(squares / (double)MAX(samples, 1));
}

/* How often an index's commonest value occurs. A negative one is taken to mean "none". */
static double commonest_count(const SbBuffer *index)
{
    /* In a sample, a few repeats are chance. */
    enum { CHANCE_REPEATS = 8 };
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    uint64_t stride = sample_stride(index);
    unsigned most = 0;
    for (uint64_t i = 0; i < index->count; i += stride) {
        double value = value_at(index, i);
        if (value < 0 || value > UINT32_MAX)
            continue;
        void *key = GUINT_TO_POINTER((unsigned)value);
        unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key)) + 1;
        g_hash_table_insert(counts, key, GUINT_TO_POINTER(count));
        most = MAX(most, count);
    }
    return stride == 1 || most > CHANCE_REPEATS ? (double)most * (double)stride : 0;
}

/* Without atomics, an index only gathers. */
static bool may_scatter(const SbCode *code)
{
    return !code->is_ptx ||
           g_regex_match_simple("\\s(atom|red)\\.", g_bytes_get_data(code->image, NULL), G_REGEX_RAW, 0);
}

static void add_inputs(SbToleranceFacts *facts, const SbCell *cell)
{
    const SbBuffer *largest_float = NULL;
    bool scatters = may_scatter(cell->code);
    for (uint32_t i = 0; i < cell->buffer_count; i++) {
        const SbBuffer *buffer = &cell->buffers[i];
        bool has_values = buffer->fill == SB_FILL_DATA || (buffer->fill == SB_FILL_CONSTANT && buffer->constant);
        if (!has_values || !sb_cell_reaches(cell, i))
            continue;
        double count = (double)buffer->count;
        facts->input_counts[1] = fmax(facts->input_counts[1], fmin(count, facts->input_counts[0]));
        facts->input_counts[0] = fmax(facts->input_counts[0], count);
        if (sb_type_is_float(buffer->type) && buffer->count > (largest_float ? largest_float->count : 0))
            largest_float = buffer;
        if (scatters && buffer->fill == SB_FILL_DATA && !sb_type_is_float(buffer->type) && sb_width(buffer->type) > 8)
            facts->busiest = fmax(facts->busiest, commonest_count(buffer));
    }
    facts->input_rms = largest_float ? root_mean_square(largest_float) : 0;
}

static bool derive(const SbCell *cell, const SbBuffer *output, const SbSnapshot *want, SbUsedTolerance *derived,
                   GError **error)
{
    g_autofree SbTotals *counts = g_new0(SbTotals, 1);
    if (!sb_compare_snapshots(output, (SbTolerance){0}, want, NULL, 1, counts, error))
        return false;
    SbToleranceFacts facts = {
        .type = output->type,
        .output_count = (double)output->output_count,
        .inputs_unknown = !cell->code,
        .repeat = 1,
        .bins = counts->bins[SB_ABSOLUTE],
        .most = counts->sums.most[SB_ABSOLUTE],
    };
    if (cell->code)
        add_inputs(&facts, cell);
    for (size_t i = 0; i < cell->launch_count; i++)
        facts.repeat = fmax(facts.repeat, (double)cell->launches[i].repeat);
    SbDerivedTolerance found = sb_tolerance_derive(facts);
    *derived =
        (SbUsedTolerance){.tolerance = found.tolerance, .basis = sb_pool_strdup(want->observer->pool, found.basis)};
    return true;
}

bool sb_tolerance_choose(const SbCell *cell, const SbBuffer *output, const SbSnapshot *want, SbUsedTolerance *chosen,
                         GError **error)
{
    if (output->has_tolerance)
        *chosen = (SbUsedTolerance){.tolerance = output->tolerance, .basis = "stated"};
    else if (!sb_type_is_float(output->type))
        *chosen = (SbUsedTolerance){.basis = "exact"};
    else if (!derive(cell, output, want, chosen, error))
        return false;
    chosen->output = sb_pool_strdup(want->observer->pool, output->name);
    chosen->any_order = output->any_order;
    return true;
}
