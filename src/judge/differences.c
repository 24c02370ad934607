#include "judge/differences.h"

#include "judge/across_devices.h"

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

static const SbSeries *series_of(const SbVariantResult *variant, uint32_t cell)
{
    return sb_leading_series(&variant->cells[cell]);
}

static SbDifference compare(const SbVariantResult *variant, uint32_t earlier, uint32_t later, size_t index,
                            bool first_cell)
{
    const SbSeries *a = series_of(variant, earlier), *b = series_of(variant, later);
    if (index >= MIN(a->output_count, b->output_count))
        return (SbDifference){0};
    const SbOutputResult *output = &b->outputs[index];
    const SbErrors *errors = first_cell ? output->against_first_cell : errors_against(output, earlier);
    return (SbDifference){effect_between(&a->outputs[index], output, errors), later, earlier, output, errors};
}

SbDifference sb_difference_between(const SbVariantResult *variant, uint32_t earlier, uint32_t later, size_t output)
{
    return compare(variant, earlier, later, output, false);
}

static void consider_pair(SbDifference *strongest, const SbVariantResult *variant, uint32_t earlier, uint32_t later,
                          bool first_cell)
{
    for (size_t i = 0; i < series_of(variant, later)->output_count; i++)
        consider(strongest, compare(variant, earlier, later, i, first_cell));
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

/* A cell whose runs vary hides the effect from those that are compared with it, so each stable cell is also compared
 * with the stable one before it. */
static void consider_stable_cells(SbDifference *strongest, const SbVariantResult *variant,
                                  const SbAlignment *alignments)
{
    g_autofree uint32_t *latest = g_new(uint32_t, variant->cell_count); /* by the first cell; from 1, or 0 for none */
    for (size_t output = 0, output_count = 1; output < output_count; output++)
        for (uint32_t cell = 0; cell < variant->cell_count; cell++) {
            const SbSeries *series = series_of(variant, cell);
            output_count = MAX(output_count, series->output_count);
            latest[cell] = 0;
            if (output >= series->output_count || series->outputs[output].spread.distinct > 1)
                continue;
            uint32_t *before = &latest[alignments[cell].first];
            if (*before)
                consider(strongest, compare(variant, *before - 1, cell, output, false));
            *before = cell + 1;
        }
}

static SbDifference strongest_along(const SbVariantResult *variant, const SbCoordinates *cells, SbDirection direction)
{
    g_autoptr(SbPool) scratch = sb_pool_new();
    const SbAlignment *alignments = sb_align_cells(scratch, cells, variant->cell_count, direction);
    SbDifference strongest = {0};
    for (uint32_t cell = 0; cell < variant->cell_count; cell++)
        if (alignments[cell].partner != cell)
            consider_pair(&strongest, variant, alignments[cell].partner, cell, false);
    consider_stable_cells(&strongest, variant, alignments);
    return strongest;
}

/* Two steps that are each close can add up to too much, and `where` can leave cells with no neighbour. */
static void consider_first_cell(SbDifferences *differences, const SbVariantResult *variant, const SbCoordinates *cells,
                                uint32_t first, uint32_t later)
{
    const SbDirections *directions = &differences->directions;
    SbDifference direct = {0};
    consider_pair(&direct, variant, first, later, true);
    for (size_t i = 0; i < directions->count; i++)
        if (differences->along[i].effect >= direct.effect)
            return;
    /* The first direction in which the two differ is blamed. */
    for (size_t i = 0; i < directions->count; i++)
        if (sb_differ_in_direction(&cells[first], &cells[later], directions->items[i])) {
            differences->along[i] = direct;
            return;
        }
}

static void consider_within_devices(SbDifferences *differences, SbPool *scratch, const SbVariantResult *variant)
{
    const SbCoordinates *cells = sb_variant_coordinates(scratch, variant);
    differences->directions = sb_directions(sb_variant_sweep(variant));
    for (size_t i = 0; i < differences->directions.count; i++)
        differences->along[i] = strongest_along(variant, cells, differences->directions.items[i]);
    g_autoptr(GHashTable) firsts = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t later = 0; later < variant->cell_count; later++) {
        if (!cells[later].arch)
            continue;
        const char *device = cells[later].device ? cells[later].device : "";
        const SbCoordinates *first = g_hash_table_lookup(firsts, device);
        if (first)
            consider_first_cell(differences, variant, cells, (uint32_t)(first - cells), later);
        else
            g_hash_table_insert(firsts, (char *)device, (void *)&cells[later]);
    }
}

static void consider_across_devices(SbDifferences *differences, SbPool *scratch, const SbVariantResult *variant)
{
    const SbAxis *axis = sb_axes;
    while (axis->kind != SB_AXIS_DEVICE)
        axis++;
    size_t direction = differences->directions.count++;
    differences->directions.items[direction] = (SbDirection){axis, NULL};
    SbCellPairs pairs = sb_corresponding_cells(scratch, variant);
    for (const SbCellPair *pair = pairs.items; pair < pairs.items + pairs.count; pair++) {
        consider_pair(&differences->along[direction], variant, pair->earlier, pair->later, false);
        consider_unmeasured(differences, variant, pair->earlier, pair->later);
    }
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
    g_autoptr(SbPool) scratch = sb_pool_new();
    consider_within_devices(&differences, scratch, variant);
    consider_across_devices(&differences, scratch, variant);
    return differences;
}
