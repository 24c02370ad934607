#include "result/diff/successors.h"

#include <math.h>

SbSuccessors sb_successors(SbPool *pool, const SbVariantResult *older, const SbVariantResult *newer)
{
    return (SbSuccessors){older, newer, sb_work_index(pool, newer)};
}

/* The value of a param that the variant does not sweep; NaN if it has no such param. Results of release 0.1.0 do not
 * hold their device's number of SMs, which `other` then has to tell. */
static double fixed_value(const SbVariantResult *variant, const SbVariantResult *other, const char *param)
{
    if (strcmp(param, SB_SWEPT_SM_COUNT) == 0)
        return variant->provenance.sm_count ? variant->provenance.sm_count : other->provenance.sm_count;
    const SbProvenance *build = &variant->provenance.build;
    for (size_t i = 0; i < build->param_count; i++)
        if (strcmp(build->params[i].name, param) == 0)
            return g_ascii_strtod(build->params[i].value, NULL);
    return NAN;
}

/* Another device has its own default architecture, and skips others. */
static const SbCellResult *find(const SbSuccessors *successors, SbCoordinates was)
{
    const SbCellResult *found = NULL;
    SbCellIndices same = sb_work_index_find(successors->index, was);
    for (size_t i = 0; i < same.count; i++) {
        const SbCellResult *cell = &successors->newer->cells[same.items[i]];
        SbCoordinates is = sb_cell_result_coordinates(cell);
        bool stands_in =
            !found && sb_leading_series(cell)->runs > 0 && sb_coordinates_differ(&was, &is, SB_AXIS_DEVICE);
        if (stands_in || !sb_coordinates_differ(&was, &is, SB_AXIS_TARGET))
            found = cell;
    }
    return found;
}

const SbCellResult *sb_successor(const SbSuccessors *successors, const SbCellResult *older, bool *is_exact)
{
    SbSweep first = sb_variant_sweep(successors->newer);
    *is_exact = true;
    for (const SbSweptValue *was = older->sweep.items; was < older->sweep.items + older->sweep.count; was++)
        if (!sb_sweep_find(first, was->param) &&
            fixed_value(successors->newer, successors->older, was->param) != was->value)
            return NULL;

    SbSweptValue exact[SB_MOST_SWEPT], nearest[SB_MOST_SWEPT];
    for (size_t i = 0; i < first.count; i++) {
        const char *param = first.items[i].param;
        const SbSweptValue *was = sb_sweep_find(older->sweep, param);
        exact[i] = was ? *was : (SbSweptValue){param, fixed_value(successors->older, successors->newer, param)};
        nearest[i] = was ? *was : first.items[i];
    }
    SbCoordinates at = sb_cell_result_coordinates(older);
    at.sweep = (SbSweep){exact, first.count};
    const SbCellResult *found = find(successors, at);
    if (found)
        return found;
    *is_exact = false;
    at.sweep.items = nearest;
    return find(successors, at);
}
