#include "judge/differences.h"

static void consider(SbDifference *strongest, SbDifference candidate)
{
    bool more_telling =
        candidate.errors && (!strongest->errors || candidate.errors->absolute.max > strongest->errors->absolute.max);
    if (candidate.effect > strongest->effect || (candidate.effect == strongest->effect && more_telling))
        *strongest = candidate;
}

static bool is_far(const SbErrors *errors)
{
    return errors && errors->outside > 0;
}

static void consider_runs(SbDifferences *differences, uint32_t cell, const SbSeries *series)
{
    for (const SbOutputRecord *output = series->outputs; output < series->outputs + series->output_count; output++) {
        SbEffect effect = output->spread.distinct < 2    ? SB_EFFECT_SAME
                          : is_far(output->between_runs) ? SB_EFFECT_FAR
                                                         : SB_EFFECT_CLOSE;
        consider(&differences->axes[SB_AXIS_RUNS], (SbDifference){effect, cell, cell, output, output->between_runs});
        const SbErrors *errors = output->against_reference;
        if (errors)
            consider(&differences->reference,
                     (SbDifference){is_far(errors) ? SB_EFFECT_FAR : SB_EFFECT_SAME, cell, cell, output, errors});
    }
}

static const SbErrors *errors_against(const SbOutputRecord *output, uint32_t cell)
{
    for (size_t i = 0; i < output->neighbour_count; i++)
        if (output->neighbours[i].cell == cell)
            return &output->neighbours[i].errors;
    return NULL;
}

/* An output whose runs differ says nothing of the axis, unless the cells lie further apart than the tolerance while the
 * runs of each stay within it. */
static SbEffect effect_between(const SbOutputRecord *a, const SbOutputRecord *b, const SbErrors *errors)
{
    if (is_far(errors) && !is_far(a->between_runs) && !is_far(b->between_runs))
        return SB_EFFECT_FAR;
    if (a->spread.distinct > 1 || b->spread.distinct > 1)
        return SB_EFFECT_HIDDEN;
    return sb_digest_equal(a->spread.digests[0].digest, b->spread.digests[0].digest) ? SB_EFFECT_SAME : SB_EFFECT_CLOSE;
}

static void consider_pair(SbDifference *axis, const SbRecord *record, uint32_t earlier, uint32_t later, bool first_cell)
{
    const SbSeries *a = sb_leading_series(&record->cells[earlier]), *b = sb_leading_series(&record->cells[later]);
    for (size_t i = 0; i < MIN(a->output_count, b->output_count); i++) {
        const SbOutputRecord *output = &b->outputs[i];
        const SbErrors *errors = first_cell ? output->against_first_cell : errors_against(output, earlier);
        consider(axis, (SbDifference){effect_between(&a->outputs[i], output, errors), later, earlier, output, errors});
    }
}

static SbEffect strongest_across_cells(const SbDifferences *differences)
{
    return MAX(differences->axes[SB_AXIS_BLOCKS].effect, differences->axes[SB_AXIS_ARCHS].effect);
}

SbDifferences sb_differences(const SbRecord *record)
{
    SbDifferences differences = {0};
    const SbCellRecord *cells = record->cells;
    for (uint32_t later = 0; later < record->cell_count; later++) {
        consider_runs(&differences, later, &cells[later].plain);
        consider_runs(&differences, later, &cells[later].disturbed);
        for (uint32_t earlier = 0; earlier < later; earlier++)
            if (g_strcmp0(cells[earlier].arch, cells[later].arch) == 0)
                consider_pair(&differences.axes[SB_AXIS_BLOCKS], record, earlier, later, false);
            else if (sb_dim_equal(cells[earlier].block, cells[later].block))
                consider_pair(&differences.axes[SB_AXIS_ARCHS], record, earlier, later, false);
    }

    /* Two steps that are each close can add up to too much, and `where` can leave cells with no neighbour. */
    uint32_t first = 0;
    while (first < record->cell_count && sb_leading_series(&cells[first])->runs == 0)
        first++;
    for (uint32_t later = first + 1; later < record->cell_count; later++) {
        SbDifference direct = {0};
        consider_pair(&direct, record, first, later, true);
        if (direct.effect > strongest_across_cells(&differences))
            differences.axes[sb_dim_equal(cells[first].block, cells[later].block) ? SB_AXIS_ARCHS : SB_AXIS_BLOCKS] =
                direct;
    }
    return differences;
}
