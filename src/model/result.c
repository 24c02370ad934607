#include "model/result.h"

#include <inttypes.h>

const char *const sb_verdict_names[SB_VERDICT_COUNT] = {
    [SB_VERDICT_ERROR] = "error",
    [SB_VERDICT_RACY] = "racy",
    [SB_VERDICT_MISMATCH] = "mismatch",
    [SB_VERDICT_WITHIN_TOLERANCE] = "within-tolerance",
    [SB_VERDICT_BITWISE] = "bitwise-reproducible",
    [SB_VERDICT_NO_DEFECT] = "no-defect-found",
};

const char *const sb_check_names[SB_CHECK_COUNT] = {
    [SB_CHECK_OFF] = "off",
    [SB_CHECK_DONE] = "done",
    [SB_CHECK_REDUCED] = "reduced",
    [SB_CHECK_UNSUPPORTED] = "unsupported",
};

const char *const sb_atomics_names[SB_ATOMICS_COUNT] = {
    [SB_ATOMICS_UNKNOWN] = "unknown", [SB_ATOMICS_NONE] = "none",   [SB_ATOMICS_INTEGER] = "integer",
    [SB_ATOMICS_UNTYPED] = "untyped", [SB_ATOMICS_FLOAT] = "float",
};

SbFinding *sb_variant_add_finding(SbPool *pool, SbVariantResult *variant, const SbFinding *finding)
{
    return sb_findings_add(pool, finding->note ? &variant->notes : &variant->findings, finding);
}

static const char *launch_text(SbPool *pool, const SbCellResult *cell)
{
    const char *text = sb_pool_printf(pool, "launch %" PRIu64, cell->launch->number);
    /* A graph has no shape. */
    if (cell->block.x == 0)
        return text;
    return sb_pool_printf(pool, "%s (grid %s, block %s)", text, sb_block_text(pool, cell->launch->grid),
                          sb_block_text(pool, cell->block));
}

const char *sb_cell_text(SbPool *pool, const SbCellResult *cell, bool with_device)
{
    if (!cell->launch) {
        SbCoordinates at = sb_cell_result_coordinates(cell);
        return sb_coordinates_text(pool, &at, with_device);
    }
    const char *text = launch_text(pool, cell);
    return with_device ? sb_pool_printf(pool, "%s (%s)", text, cell->device) : text;
}

SbCoordinates sb_cell_result_coordinates(const SbCellResult *cell)
{
    return (SbCoordinates){cell->block, cell->arch, cell->device, cell->block_label, cell->sweep};
}

SbCoordinates *sb_variant_coordinates(SbPool *pool, const SbVariantResult *variant)
{
    SbCoordinates *all = SB_NEW(pool, SbCoordinates, variant->cell_count);
    for (size_t i = 0; i < variant->cell_count; i++)
        if (sb_leading_series(&variant->cells[i])->runs > 0) {
            all[i] = sb_cell_result_coordinates(&variant->cells[i]);
            all[i].arch = all[i].arch ? all[i].arch : "";
        }
    return all;
}

SbSweep sb_variant_sweep(const SbVariantResult *variant)
{
    return variant->cell_count > 0 ? variant->cells[0].sweep : (SbSweep){0};
}

bool sb_variant_has_code(const SbVariantResult *variant)
{
    return variant->cell_count == 0 || sb_coordinates_have_code(&(SbCoordinates){.arch = variant->cells[0].arch});
}

bool sb_has_matrix(const SbVariantResult *variant)
{
    return !variant->kernel.is_checked && (variant->cell_count == 0 || !variant->cells[0].launch);
}

const SbSeries *sb_leading_series(const SbCellResult *cell)
{
    return cell->plain.runs > 0 ? &cell->plain : &cell->disturbed;
}

void sb_variant_add_symptom(SbPool *pool, SbVariantResult *variant, SbSymptom symptom)
{
    symptom.subject = sb_pool_strdup(pool, symptom.subject);
    symptom.message = sb_pool_strdup(pool, symptom.message);
    symptom.evidence = sb_pool_strdup(pool, symptom.evidence);
    symptom.sites = sb_sites_copy(pool, symptom.sites, symptom.site_count);
    *SB_APPEND(pool, variant->symptoms, variant->symptom_count) = symptom;
}

void sb_variant_add_all(SbPool *pool, SbVariantResult *variant, const SbVariantResult *other)
{
    for (size_t i = 0; i < other->findings.count; i++)
        sb_variant_add_finding(pool, variant, &other->findings.items[i]);
    for (size_t i = 0; i < other->notes.count; i++)
        sb_variant_add_finding(pool, variant, &other->notes.items[i]);
    for (size_t i = 0; i < other->symptom_count; i++)
        sb_variant_add_symptom(pool, variant, other->symptoms[i]);
    sb_coverage_add(pool, &variant->coverage, &other->coverage);
}

const SbOutputResult *sb_output_named(const SbSeries *series, const char *name)
{
    for (size_t i = 0; i < series->output_count; i++)
        if (strcmp(series->outputs[i].name, name) == 0)
            return &series->outputs[i];
    return NULL;
}

bool sb_variant_is_other_operation(const SbVariantResult *variant)
{
    return variant->kernel.is_checked && variant->kernel.launches == 0;
}

const char *sb_variant_short_name(const SbVariantResult *variant)
{
    return variant->kernel.short_name ? variant->kernel.short_name : variant->name;
}

bool sb_variant_not_run(const SbVariantResult *variant)
{
    return variant->cause_count > 0 && sb_cause_prevents_running(variant->causes[0]);
}

bool sb_variant_wrote_nothing(const SbVariantResult *variant)
{
    return variant->coverage.outputs == SB_OUTPUTS_UNTOUCHED && variant->verdict != SB_VERDICT_ERROR;
}

const SbNight *sb_first_change(const SbVariantResult *variant)
{
    for (size_t i = 0; i < variant->night_count; i++)
        if (variant->history[i].changed)
            return &variant->history[i];
    return NULL;
}

static bool add_once(SbPool *pool, const char ***texts, size_t *count, const char *text)
{
    for (size_t i = 0; i < *count; i++)
        if (strcmp((*texts)[i], text) == 0)
            return false;
    *SB_APPEND(pool, *texts, *count) = sb_pool_strdup(pool, text);
    return true;
}

bool sb_result_problem(SbPool *pool, SbResult *result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return add_once(pool, &result->problems, &result->problem_count, text);
}

void sb_result_require(SbPool *pool, SbResult *result, const char *device)
{
    add_once(pool, &result->required_devices, &result->required_device_count, device);
}

bool sb_is_lost_input(const SbFinding *finding)
{
    return !finding->note && g_strcmp0(finding->evidence, SB_EVIDENCE_DATAFLOW) == 0;
}
