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

static bool same_device(const SbCellRecord *a, const SbCellRecord *b)
{
    return g_strcmp0(a->device, b->device) == 0;
}

static bool ran_same_block(const SbCellRecord *a, const SbCellRecord *b)
{
    return sb_dim_equal(a->block, b->block) && sb_leading_series(a)->runs > 0 && sb_leading_series(b)->runs > 0;
}

bool sb_cells_correspond(const SbRecord *record, const SbCellRecord *a, const SbCellRecord *b)
{
    if (record->trace || same_device(a, b) || !ran_same_block(a, b))
        return false;
    if (g_strcmp0(a->arch, b->arch) == 0)
        return true;
    const SbCellRecord *end = record->cells + record->cell_count;
    for (const SbCellRecord *x = record->cells; x < end; x++)
        for (const SbCellRecord *y = record->cells; same_device(x, a) && y < end; y++)
            if (same_device(y, b) && ran_same_block(x, y) && g_strcmp0(x->arch, y->arch) == 0)
                return false;
    return true;
}

static void consider_devices(SbDifferences *differences, const SbRecord *record, uint32_t earlier, uint32_t later)
{
    consider_pair(&differences->axes[SB_AXIS_DEVICES], record, earlier, later, false);
    const SbSeries *a = sb_leading_series(&record->cells[earlier]), *b = sb_leading_series(&record->cells[later]);
    for (size_t i = 0; i < MIN(a->output_count, b->output_count); i++) {
        const SbOutputRecord *output = &b->outputs[i];
        const SbErrors *errors = errors_against(output, earlier);
        bool measured = sb_digest_equal(a->outputs[i].spread.digests[0].digest, output->spread.digests[0].digest) ||
                        (errors && errors->compared == output->count);
        if (!measured && (!differences->unmeasured.output || !errors || !errors->worst))
            differences->unmeasured = (SbDifference){SB_EFFECT_CLOSE, later, earlier, output, errors};
    }
}

/* Two steps that are each close can add up to too much, and `where` can leave cells with no neighbour. */
static void consider_first_cell(SbDifferences *differences, const SbRecord *record, uint32_t later)
{
    const SbCellRecord *cells = record->cells;
    uint32_t first = 0;
    while (first < later && (sb_leading_series(&cells[first])->runs == 0 || !same_device(&cells[first], &cells[later])))
        first++;
    if (first == later)
        return;
    SbDifference direct = {0}, *blocks = &differences->axes[SB_AXIS_BLOCKS], *archs = &differences->axes[SB_AXIS_ARCHS];
    consider_pair(&direct, record, first, later, true);
    if (direct.effect > MAX(blocks->effect, archs->effect))
        *(sb_dim_equal(cells[first].block, cells[later].block) ? archs : blocks) = direct;
}

SbDifferences sb_differences(const SbRecord *record)
{
    SbDifferences differences = {.rounding_is_close = record->trace};
    const SbCellRecord *cells = record->cells;
    for (uint32_t later = 0; later < record->cell_count; later++) {
        consider_runs(&differences, later, &cells[later].plain);
        consider_runs(&differences, later, &cells[later].disturbed);
        for (uint32_t earlier = 0; earlier < later && !record->trace; earlier++) {
            bool together = same_device(&cells[earlier], &cells[later]);
            if (together && g_strcmp0(cells[earlier].arch, cells[later].arch) == 0)
                consider_pair(&differences.axes[SB_AXIS_BLOCKS], record, earlier, later, false);
            else if (together && sb_dim_equal(cells[earlier].block, cells[later].block))
                consider_pair(&differences.axes[SB_AXIS_ARCHS], record, earlier, later, false);
            else if (sb_cells_correspond(record, &cells[earlier], &cells[later]))
                consider_devices(&differences, record, earlier, later);
        }
    }
    for (uint32_t later = 1; later < record->cell_count && !record->trace; later++)
        consider_first_cell(&differences, record, later);
    return differences;
}
