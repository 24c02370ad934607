/* Pools the results of several devices into one, and measures how their outputs differ. */
#include "judge/across_devices.h"
#include "judge/judge.h"
#include "model/host_compare.h"
#include "model/sample.h"
#include "model/totals.h"
#include "model/work_index.h"
#include "result/diff/context.h"
#include "result/merge/steps.h"
#include "result/store/parts.h"

const char *sb_pooling_obstacle(SbPool *pool, const SbVariantResult *a, const SbVariantResult *b)
{
    if (a->kernel.is_checked != b->kernel.is_checked)
        return "come from `check` and from another command";
    if (sb_has_matrix(a) != sb_has_matrix(b))
        return "come from a trace and from an experiment";
    if (!sb_sweep_same_params(sb_variant_sweep(a), sb_variant_sweep(b)))
        return "sweep different params";
    SbChanges changes = {.pool = pool};
    sb_diff_sources(&changes, &a->provenance, &b->provenance);
    sb_diff_params(&changes, &a->provenance, &b->provenance);
    sb_diff_seed(&changes, &a->provenance, &b->provenance);
    bool meet = !sb_has_matrix(a) || a->verdict == SB_VERDICT_ERROR || b->verdict == SB_VERDICT_ERROR;
    g_autoptr(SbPool) scratch = sb_pool_new();
    const SbWorkIndex *index = sb_work_index(scratch, b);
    for (const SbCellResult *x = a->cells; x < a->cells + a->cell_count; x++) {
        SbCellIndices same = sb_work_index_find(index, sb_cell_result_coordinates(x));
        for (size_t i = 0; sb_leading_series(x)->runs > 0 && i < same.count; i++)
            if (sb_leading_series(&b->cells[same.items[i]])->runs > 0) {
                meet = true;
                sb_diff_inputs(&changes, x, &b->cells[same.items[i]]);
            }
    }
    if (changes.count > 0)
        return sb_pool_printf(pool, "differ in %s", changes.items[0].text);
    return meet                        ? NULL
           : sb_variant_sweep(a).count ? "have no block size and swept values in common"
                                       : "have no block size in common";
}

/* NULL unless the output has a sample of that many bytes. It lives in `pool`. */
static const void *decode_sample(SbPool *pool, const SbOutputResult *output, size_t wanted_size)
{
    size_t size = 0;
    const void *bytes = sb_pool_own(pool, output->sample ? g_base64_decode(output->sample, &size) : NULL, g_free);
    return size > 0 && size == wanted_size ? bytes : NULL;
}

/* By the same code that compares two runs. NULL if there are no samples to compare. */
static SbErrors *compare_samples(SbPool *pool, const SbOutputResult *got, const SbOutputResult *want,
                                 SbTolerance tolerance)
{
    g_autoptr(SbPool) scratch = sb_pool_new();
    SbSampling sampling = sb_sampling(got->type, got->count);
    SbBuffer sampled = {.type = got->type, .output_count = sampling.stretches * sampling.length};
    const void *got_bytes = decode_sample(scratch, got, sb_output_size(&sampled));
    const void *want_bytes = decode_sample(scratch, want, sb_output_size(&sampled));
    if (got->type != want->type || got->count != want->count || !got_bytes || !want_bytes)
        return NULL;
    SbTally *tally = SB_NEW(scratch, SbTally, 1);
    sb_host_compare(&(SbComparison){.type = got->type,
                                    .count = sampled.output_count,
                                    .tolerance = tolerance,
                                    .want = (uintptr_t)want_bytes,
                                    .tally = (uintptr_t)tally,
                                    .got_count = 1,
                                    .got = {(uintptr_t)got_bytes}});
    SbTotals *totals = SB_NEW(scratch, SbTotals, 1);
    sb_totals_add(totals, tally, 1);
    if (totals->sums.differing > 0)
        totals->sums.worst.index = sb_sample_index(sampling, totals->sums.worst.index);
    return sb_totals_errors(pool, totals, &sampled, 1);
}

/* Of two outputs whose digests differ; NULL if nothing is known of how. */
static SbErrors *compare_outputs(SbPool *pool, const SbOutputResult *got, const SbOutputResult *want,
                                 const SbUsedTolerance *used)
{
    SbTolerance tolerance = used->tolerance;
    SbErrors *errors = compare_samples(pool, got, want, tolerance);
    if (errors && errors->compared == got->count)
        return errors->differing || used->any_order ? errors : NULL;
    /* These differences are beyond the tolerance wherever they lie. */
    bool exact = !sb_type_is_float(got->type) && !used->any_order && tolerance.atol < 1 && tolerance.rtol == 0 &&
                 tolerance.ulp == 0;
    if (exact || got->nans != want->nans || got->infinities != want->infinities) {
        errors = errors ? errors : SB_NEW(pool, SbErrors, 1);
        errors->outside = MAX(errors->outside, 1);
        errors->differing = MAX(errors->differing, 1);
    }
    return errors;
}

static void compare_cells(SbPool *pool, SbVariantResult *variant, uint32_t earlier, uint32_t later)
{
    const SbSeries *a = sb_leading_series(&variant->cells[earlier]), *b = sb_leading_series(&variant->cells[later]);
    for (size_t i = 0; i < MIN(MIN(a->output_count, b->output_count), variant->tolerance_count); i++) {
        SbOutputResult *output = &b->outputs[i];
        if (sb_digest_equal(a->outputs[i].spread.digests[0].digest, output->spread.digests[0].digest))
            continue;
        const SbErrors *errors = compare_outputs(pool, output, &a->outputs[i], &variant->tolerances[i]);
        if (errors)
            *SB_APPEND(pool, output->neighbours, output->neighbour_count) = (SbNeighbour){earlier, *errors};
    }
}

static void weaken(SbCheck *check, const char **detail, SbCheck other, const char *other_detail)
{
    if (other == SB_CHECK_DONE || (*check != SB_CHECK_DONE && *check != SB_CHECK_REDUCED))
        return;
    *check = other;
    if (detail)
        *detail = other_detail;
}

static void add_findings(SbPool *pool, SbVariantResult *variant, const SbFindings *findings, uint32_t first_cell)
{
    for (size_t i = 0; i < findings->count; i++) {
        SbFinding finding = findings->items[i];
        finding.cell += first_cell;
        /* Not the sum, which would grow each time a result is merged again. */
        SbFinding *listed = sb_variant_add_finding(pool, variant, &finding);
        listed->count = MAX(listed->count - MAX(finding.count, 1), finding.count);
    }
}

static void add_part(SbPool *pool, SbVariantResult *variant, const SbVariantResult *part)
{
    uint32_t first = part->cell_count ? variant->cell_count : 0;
    for (size_t i = 0; i < part->cell_count; i++) {
        *SB_APPEND(pool, variant->cells, variant->cell_count) = part->cells[i];
        const SbSeries *series = sb_leading_series(&part->cells[i]);
        for (size_t j = 0; j < series->output_count; j++)
            for (size_t k = 0; k < series->outputs[j].neighbour_count; k++)
                series->outputs[j].neighbours[k].cell += first;
    }
    add_findings(pool, variant, &part->findings, first);
    add_findings(pool, variant, &part->notes, first);
    sb_coverage_add(pool, &variant->coverage, &part->coverage);
    for (size_t i = 0; i < part->night_count; i++)
        *SB_APPEND(pool, variant->history, variant->night_count) = part->history[i];
    *SB_APPEND(pool, variant->devices, variant->device_count) =
        (SbDeviceResult){sb_variant_device(part), part->provenance, part->checks};

    SbChecks *all = &variant->checks;
    const SbChecks *own = &part->checks;
    weaken(&all->races, &all->races_detail, own->races, own->races_detail);
    weaken(&all->plain, NULL, own->plain, NULL);
    weaken(&all->disturbance, &all->disturbance_detail, own->disturbance, own->disturbance_detail);
    weaken(&all->sanitizer, &all->sanitizer_detail, own->sanitizer, own->sanitizer_detail);
    if (all->inputs != SB_CHECK_REDUCED && own->inputs != SB_CHECK_OFF) {
        all->inputs = own->inputs;
        all->inputs_detail = own->inputs_detail;
    }
    if (part->tolerance_count > variant->tolerance_count) {
        variant->tolerances = part->tolerances;
        variant->tolerance_count = part->tolerance_count;
    }
    variant->printed = variant->printed ? variant->printed : part->printed;
}

SbVariantResult sb_pool_devices(SbPool *pool, const SbVariantResult *const *parts, size_t count)
{
    const SbVariantResult *first = parts[0];
    if (count == 1)
        return *first;
    SbVariantResult variant = {.experiment = first->experiment,
                               .name = first->name,
                               .backend = first->backend,
                               .kernel = first->kernel,
                               .policy = first->policy,
                               .provenance = first->provenance,
                               .checks = first->checks};
    for (size_t i = 0; i < count; i++)
        add_part(pool, &variant, parts[i]);
    sb_findings_prefer_stacks(&variant.findings);
    sb_findings_prefer_stacks(&variant.notes);
    SbCellPairs pairs = sb_corresponding_cells(pool, &variant);
    for (size_t i = 0; i < pairs.count; i++)
        compare_cells(pool, &variant, pairs.items[i].earlier, pairs.items[i].later);
    sb_history_sort(&variant);
    sb_judge(pool, &variant);
    return variant;
}
