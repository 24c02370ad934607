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
    for (const SbOutputResult *output = series->outputs; output < series->outputs + series->output_count; output++) {
        SbEffect effect = output->spread.distinct < 2    ? SB_EFFECT_SAME
                          : is_far(output->between_runs) ? SB_EFFECT_FAR
                                                         : SB_EFFECT_CLOSE;
        consider(&differences->runs, (SbDifference){effect, cell, cell, output, output->between_runs});
        const SbErrors *errors = output->against_reference;
        if (errors)
            consider(&differences->reference,
                     (SbDifference){is_far(errors) ? SB_EFFECT_FAR : SB_EFFECT_SAME, cell, cell, output, errors});
    }
}

static const SbErrors *errors_against(const SbOutputResult *output, uint32_t cell)
{
    for (size_t i = 0; i < output->neighbour_count; i++)
        if (output->neighbours[i].cell == cell)
            return &output->neighbours[i].errors;
    return NULL;
}

/* An output whose runs differ says nothing of the axis, unless the cells lie further apart than the tolerance while the
 * runs of each stay within it. */
static SbEffect effect_between(const SbOutputResult *a, const SbOutputResult *b, const SbErrors *errors)
{
    if (is_far(errors) && !is_far(a->between_runs) && !is_far(b->between_runs))
        return SB_EFFECT_FAR;
    if (a->spread.distinct > 1 || b->spread.distinct > 1)
        return SB_EFFECT_HIDDEN;
    return sb_digest_equal(a->spread.digests[0].digest, b->spread.digests[0].digest) ? SB_EFFECT_SAME : SB_EFFECT_CLOSE;
}

static void consider_pair(SbDifference *axis, const SbVariantResult *variant, uint32_t earlier, uint32_t later,
                          bool first_cell)
{
    const SbSeries *a = sb_leading_series(&variant->cells[earlier]), *b = sb_leading_series(&variant->cells[later]);
    for (size_t i = 0; i < MIN(a->output_count, b->output_count); i++) {
        const SbOutputResult *output = &b->outputs[i];
        const SbErrors *errors = first_cell ? output->against_first_cell : errors_against(output, earlier);
        consider(axis, (SbDifference){effect_between(&a->outputs[i], output, errors), later, earlier, output, errors});
    }
}

static bool differ(const SbCellResult *a, const SbCellResult *b, SbAxisKind kind)
{
    SbCoordinates here = sb_cell_result_coordinates(a), there = sb_cell_result_coordinates(b);
    return sb_coordinates_differ(&here, &there, kind);
}

bool sb_cells_ran_same_work(const SbCellResult *a, const SbCellResult *b)
{
    return sb_leading_series(a)->runs > 0 && sb_leading_series(b)->runs > 0 && !differ(a, b, SB_AXIS_WORK);
}

bool sb_cells_correspond(const SbVariantResult *variant, const SbCellResult *a, const SbCellResult *b)
{
    if (!sb_has_matrix(variant) || !differ(a, b, SB_AXIS_DEVICE) || !sb_cells_ran_same_work(a, b))
        return false;
    if (!differ(a, b, SB_AXIS_TARGET))
        return true;
    const SbCellResult *end = variant->cells + variant->cell_count;
    for (const SbCellResult *x = variant->cells; x < end; x++)
        for (const SbCellResult *y = variant->cells; !differ(x, a, SB_AXIS_DEVICE) && y < end; y++)
            if (!differ(y, b, SB_AXIS_DEVICE) && sb_cells_ran_same_work(x, y) && !differ(x, y, SB_AXIS_TARGET))
                return false;
    return true;
}

/* Across devices, only samples of a large output can be compared. */
static void consider_unmeasured(SbDifferences *differences, const SbVariantResult *variant, uint32_t earlier,
                                uint32_t later)
{

    const SbSeries *a = sb_leading_series(&variant->cells[earlier]), *b = sb_leading_series(&variant->cells[later]);
    for (size_t i = 0; i < MIN(a->output_count, b->output_count); i++) {
        const SbOutputResult *output = &b->outputs[i];
        const SbErrors *errors = errors_against(output, earlier);
        bool measured = sb_digest_equal(a->outputs[i].spread.digests[0].digest, output->spread.digests[0].digest) ||
                        (errors && errors->compared == output->count);
        if (!measured && (!differences->unmeasured.output || !errors || !errors->worst))
            differences->unmeasured = (SbDifference){SB_EFFECT_CLOSE, later, earlier, output, errors};
    }
}

static void consider_neighbours(SbDifferences *differences, const SbVariantResult *variant, uint32_t earlier,
                                uint32_t later)
{
    const SbCellResult *a = &variant->cells[earlier], *b = &variant->cells[later];
    SbCoordinates here = sb_cell_result_coordinates(a), there = sb_cell_result_coordinates(b);
    for (size_t i = 0; i < sb_axis_count; i++) {
        bool across_devices = sb_axes[i].kind == SB_AXIS_DEVICE;
        if (!(across_devices ? sb_cells_correspond(variant, a, b) : sb_coordinates_in_line(&here, &there, i)))
            continue;
        consider_pair(&differences->axes[i], variant, earlier, later, false);
        if (across_devices)
            consider_unmeasured(differences, variant, earlier, later);
        return;
    }
}

/* Two steps that are each close can add up to too much, and `where` can leave cells with no neighbour. */
static void consider_first_cell(SbDifferences *differences, const SbVariantResult *variant, uint32_t later)
{
    const SbCellResult *cells = variant->cells;
    uint32_t first = 0;
    while (first < later &&
           (sb_leading_series(&cells[first])->runs == 0 || differ(&cells[first], &cells[later], SB_AXIS_DEVICE)))
        first++;
    if (first == later)
        return;
    SbDifference direct = {0};
    consider_pair(&direct, variant, first, later, true);
    for (size_t i = 0; i < sb_axis_count; i++)
        if (sb_axes[i].kind != SB_AXIS_DEVICE && differences->axes[i].effect >= direct.effect)
            return;
    /* The first axis on which the two differ is blamed. */
    SbCoordinates here = sb_cell_result_coordinates(&cells[first]), there = sb_cell_result_coordinates(&cells[later]);
    size_t axis = 0;
    while (axis < sb_axis_count && sb_axes[axis].same(&here, &there))
        axis++;
    if (axis < sb_axis_count)
        differences->axes[axis] = direct;
}

SbDifferences sb_differences(const SbVariantResult *variant)
{
    SbDifferences differences = {0};
    for (uint32_t i = 0; i < variant->cell_count; i++) {
        consider_runs(&differences, i, &variant->cells[i].plain);
        consider_runs(&differences, i, &variant->cells[i].disturbed);
    }
    if (!sb_has_matrix(variant))
        return differences;
    for (uint32_t later = 1; later < variant->cell_count; later++)
        for (uint32_t earlier = 0; earlier < later; earlier++)
            consider_neighbours(&differences, variant, earlier, later);
    for (uint32_t later = 1; later < variant->cell_count; later++)
        consider_first_cell(&differences, variant, later);
    return differences;
}
