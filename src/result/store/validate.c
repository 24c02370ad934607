#include "result/store/validate.h"

enum { MOST_CELLS = 1 << 16, MOST_MAP_ENTRIES = 1 << 12, MOST_STEPS = 256 };

static bool require(bool holds, const char *complaint, GError **error)
{
    return holds || sb_fail(error, SB_NOWHERE, "%s", complaint);
}

static bool check_distribution(const SbDistribution *distribution, GError **error)
{
    const uint64_t *bins = distribution->bins;
    size_t count = distribution->bin_count;
    return require(distribution->first_bin + count <= SB_BIN_COUNT, "a histogram has bins beyond the last", error) &&
           require(count == 0 || (bins[0] > 0 && bins[count - 1] > 0), "a histogram ends in an empty bin", error);
}

static bool check_errors(const SbErrors *errors, GError **error)
{
    return !errors || (require(!errors->worst || (errors->worst->got && errors->worst->want),
                               "a worst element has no value", error) &&
                       check_distribution(&errors->absolute, error) && check_distribution(&errors->relative, error) &&
                       check_distribution(&errors->ulp, error));
}

static bool check_spread(const SbSpread *spread, uint64_t runs, GError **error)
{
    for (size_t i = 0; i < spread->digest_count; i++)
        if (spread->digests[i].runs > runs)
            return sb_fail(error, SB_NOWHERE, "a digest has more runs than its cell");
    return require(spread->digest_count > 0 && spread->distinct >= spread->digest_count,
                   "the digests are missing, or outnumber `distinct`", error);
}

static bool check_output(const SbOutputResult *output, uint64_t runs, size_t cell, GError **error)
{
    for (size_t i = 0; i < output->neighbour_count; i++)
        if (!require(output->neighbours[i].cell < cell, "a neighbour is not an earlier cell", error) ||
            !check_errors(&output->neighbours[i].errors, error))
            return false;
    const SbErrors *reference = output->against_reference;
    const SbVarying *varying = output->varying;
    return require(output->name, "an output has no name", error) &&
           require(!output->tolerance || (output->tolerance->output && output->tolerance->basis),
                   "a tolerance has no output or no basis", error) &&
           check_spread(&output->spread, runs, error) &&
           require(!varying || (varying->stretch > 0 && varying->map_count > 0 &&
                                varying->map_count <= MOST_MAP_ENTRIES && varying->count <= output->count),
                   "the map of varying elements does not fit its output", error) &&
           require(!reference || !reference->outside || reference->worst, "a missed reference has no worst element",
                   error) &&
           check_errors(output->between_runs, error) && check_errors(reference, error) &&
           check_errors(output->against_first_cell, error);
}

static bool check_series(const SbSeries *series, size_t cell, GError **error)
{
    if (series->runs == 0)
        return require(series->output_count + series->spread.digest_count == 0, "it has digests but no runs", error);
    for (size_t i = 0; i < series->output_count; i++)
        if (!check_output(&series->outputs[i], series->runs, cell, error))
            return false;
    return require(series->output_count > 0, "it has runs but no outputs", error) &&
           check_spread(&series->spread, series->runs, error);
}

static bool are_named(const SbSetting *settings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!settings[i].name || !settings[i].value)
            return false;
    return true;
}

static bool check_cell(const SbVariantResult *variant, size_t index, GError **error)
{
    const SbCellResult *cell = &variant->cells[index];
    for (size_t i = 0; i < cell->input_count; i++)
        if (!cell->inputs[i].name || !cell->inputs[i].contents)
            return sb_fail(error, SB_NOWHERE, "an input has no name or no contents");
    for (size_t i = 0; i < cell->launch_count; i++)
        if (!cell->launches[i].kernel)
            return sb_fail(error, SB_NOWHERE, "a launch has no kernel");
    bool listed = variant->device_count == 0 && g_strcmp0(cell->device, variant->cells[0].device) == 0;
    for (size_t i = 0; i < variant->device_count; i++)
        listed |= g_strcmp0(variant->devices[i].name, cell->device) == 0;
    return require(!cell->launch == !variant->kernel.short_name,
                   "only the cells of a program have a launch, and all of them do", error) &&
           require(sb_sweep_same_params(cell->sweep, variant->cells[0].sweep),
                   "it sweeps other params than the first cell", error) &&
           require(are_named(cell->params, cell->param_count), "a param has no name or no value", error) &&
           require(cell->arch && cell->device, "it has no arch or no device", error) &&
           require(listed, "its device is not that of the first cell, nor among `devices`", error) &&
           check_series(&cell->plain, index, error) && check_series(&cell->disturbed, index, error);
}

static bool check_site(const SbSite *site, GError **error)
{
    for (size_t i = 0; i < site->stack_count; i++)
        if (!site->stack[i].file)
            return sb_fail(error, SB_NOWHERE, "a caller in a site's stack has no file");
    return require(site->file, "a finding's site has no file", error);
}

static bool check_steps(const SbFinding *finding, GError **error)
{
    for (size_t i = 0; i < finding->step_count; i++) {
        const SbStreamStep *step = &finding->steps[i];
        if (!step->stream || !step->label)
            return sb_fail(error, SB_NOWHERE, "a finding's step has no stream or no label");
        for (size_t k = 0; k < step->follows_count; k++)
            if (step->follows[k] >= i)
                return sb_fail(error, SB_NOWHERE, "a finding's step follows one that is not earlier");
    }
    return require(finding->step_count <= MOST_STEPS, "a finding has over 256 steps", error);
}

static bool check_findings(const SbFindings *findings, size_t cell_count, GError **error)
{
    for (const SbFinding *finding = findings->items; finding < findings->items + findings->count; finding++) {
        if (!require(finding->message, "a finding has no message", error) ||
            !require(finding->cell < MAX(cell_count, 1), "a finding names a cell that is not there", error) ||
            !check_steps(finding, error))
            return false;
        for (size_t i = 0; i < finding->site_count; i++)
            if (!check_site(&finding->sites[i], error))
                return false;
    }
    return true;
}

static bool check_origin(const SbOrigin *origin, GError **error)
{
    const SbProvenance *build = &origin->build;
    return require(origin->samebits || !origin->finished, "the provenance has no version of samebits", error) &&
           require(are_named(build->params, build->param_count) && are_named(build->sources, build->source_count),
                   "a param or a source has no name or no value", error);
}

static bool check_lists(const SbVariantResult *variant, GError **error)
{
    for (size_t i = 0; i < variant->tolerance_count; i++)
        if (!variant->tolerances[i].output || !variant->tolerances[i].basis)
            return sb_fail(error, SB_NOWHERE, "a tolerance has no output or no basis");
    for (size_t i = 0; i < variant->device_count; i++)
        if (!require(variant->devices[i].name, "a device has no name", error) ||
            !check_origin(&variant->devices[i].provenance, error))
            return false;
    for (size_t i = 0; i < variant->coverage.line_count; i++)
        if (!variant->coverage.lines[i].file)
            return sb_fail(error, SB_NOWHERE, "a line of the coverage has no file");
    for (size_t i = 0; i < variant->night_count; i++)
        if (!variant->history[i].when || !variant->history[i].device)
            return sb_fail(error, SB_NOWHERE, "a night has no time or no device");
    return true;
}

static bool check_variant(const SbVariantResult *variant, GError **error)
{
    bool checked = variant->kernel.is_checked;
    if (!require(variant->experiment && variant->name && variant->backend, "it has no experiment, variant or backend",
                 error) ||
        !require((variant->cell_count > 0 || checked) && variant->cell_count <= MOST_CELLS,
                 "it has no cells, or over 65536", error) ||
        !require(sb_has_matrix(variant) || variant->kernel.short_name, "its trace has no short name", error) ||
        !check_lists(variant, error))
        return false;
    bool ran = false;
    for (size_t i = 0; i < variant->cell_count; i++) {
        ran |= sb_leading_series(&variant->cells[i])->runs > 0;
        if (!check_cell(variant, i, error)) {
            g_prefix_error(error, "cells: item %zu: ", i);
            return false;
        }
    }
    /* Any other finding is dropped when the variant is judged again, which would make it a pass. */
    bool stopped =
        sb_findings_have(&variant->findings, SB_KIND_FAULT) || sb_findings_have(&variant->findings, SB_KIND_DEFECT);
    return require(ran || stopped || checked, "nothing ran, and no finding says why", error) &&
           require(variant->cause_count > 0 || variant->verdict >= SB_VERDICT_BITWISE, "its verdict has no cause",
                   error) &&
           require(checked || variant->verdict != SB_VERDICT_NO_DEFECT, "its verdict is only for a checked program",
                   error) &&
           check_findings(&variant->findings, variant->cell_count, error) &&
           check_findings(&variant->notes, variant->cell_count, error) && check_origin(&variant->provenance, error);
}

bool sb_result_validate(const SbResult *result, GError **error)
{
    for (size_t i = 0; i < result->kernel_count; i++)
        if (!check_variant(&result->kernels[i], error)) {
            g_prefix_error(error, "kernels: item %zu: ", i);
            return false;
        }
    for (const SbUnchecked *left = result->unchecked; left < result->unchecked + result->unchecked_count; left++)
        if (!left->experiment || !left->variant || !left->short_name || !left->reason)
            return sb_fail(error, SB_NOWHERE, "unchecked: an item has no name or no reason");
    const SbShard *shard = result->shard;
    return require(!shard || (shard->index < shard->count && shard->count <= SB_MOST_SHARDS),
                   "the shard's index or count is out of range", error);
}
