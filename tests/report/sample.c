#include "sample.h"

#include "support/axes.h"

const char awkward_text[] = "<script>alert(1)</script> \"'& ]]> |`*[a](b) {0} \033[2J\x01\xc2\x85\xef\xbf\xbe \xff é";

static SbErrors *sample_errors(SbPool *pool, const char *text)
{
    static uint64_t bins[] = {3, 0, 12, 1};
    SbErrors *errors = SB_NEW(pool, SbErrors, 1);
    *errors = (SbErrors){.compared = 80, .differing = 16, .worst = SB_NEW(pool, SbElement, 1)};
    *errors->worst = (SbElement){1, 5, text, text};
    errors->absolute = (SbDistribution){.max = 1.75, .first_bin = 512, .bins = bins, .bin_count = G_N_ELEMENTS(bins)};
    return errors;
}

static SbCellResult *add_cell(SbPool *pool, SbVariantResult *variant, uint32_t block, const char *device, uint64_t bits)
{
    SbFrequency *digest = SB_NEW(pool, SbFrequency, 1);
    *digest = (SbFrequency){.digest = {bits << 40, bits}, .runs = 10};
    SbOutputResult *output = SB_NEW(pool, SbOutputResult, 1);
    *output = (SbOutputResult){.name = variant->experiment, .type = SB_F32, .count = 8, .spread = {1, digest, 1}};
    SbCellResult *cell = SB_APPEND(pool, variant->cells, variant->cell_count);
    *cell = (SbCellResult){.block = {block, 1, 1}, .arch = "sm_80", .device = device, .seconds = 1e-3};
    cell->plain = (SbSeries){.runs = 10, .spread = output->spread, .outputs = output, .output_count = 1};
    return cell;
}

static SbVariantResult *add_variant(SbPool *pool, SbResult *result, const char *text, const char *name,
                                    SbVerdict verdict)
{
    SbVariantResult *variant = SB_APPEND(pool, result->kernels, result->kernel_count);
    *variant = (SbVariantResult){.experiment = text, .name = name, .backend = "gpu", .verdict = verdict};
    variant->passed = verdict >= SB_VERDICT_WITHIN_TOLERANCE;
    variant->effects.runs = SB_EFFECT_SAME;
    variant->policy.required[SB_CONTRACT_TOLERANCE] = true;
    variant->contracts[SB_CONTRACT_TOLERANCE] = variant->passed;
    variant->checks = (SbChecks){.races = SB_CHECK_DONE, .plain = SB_CHECK_DONE, .disturbance = SB_CHECK_DONE};
    variant->provenance =
        (SbOrigin){.samebits = "0.1.0", .driver = text, .file = "my sums/é.yaml", .finished = "2026-03-04T02:00:00Z"};
    *SB_APPEND(pool, variant->tolerances, variant->tolerance_count) = (SbUsedTolerance){.output = text, .basis = text};
    add_cell(pool, variant, 64, "First GPU", 0xa);
    return variant;
}

static void add_finding(SbPool *pool, SbVariantResult *variant, SbFinding finding)
{
    *SB_APPEND(pool, variant->causes, variant->cause_count) = finding.cause;
    finding.message = finding.why = finding.repair = finding.evidence = finding.replay = variant->experiment;
    sb_variant_add_finding(pool, variant, &finding);
}

static void add_stable(SbPool *pool, SbResult *result, const char *text)
{
    SbVariantResult *variant = add_variant(pool, result, text, "stable", SB_VERDICT_WITHIN_TOLERANCE);
    add_cell(pool, variant, 64, "Second GPU", 0xb);
    add_cell(pool, variant, 256, "First GPU", 0xa);
    add_cell(pool, variant, 256, "Second GPU", 0)->skipped = text;
    variant->effects.axes[axis_named("devices")] = SB_EFFECT_CLOSE;
    for (size_t i = 0; i < 2; i++)
        *SB_APPEND(pool, variant->devices, variant->device_count) =
            (SbDeviceResult){variant->cells[i].device, variant->provenance, variant->checks};
    for (int day = 1; day <= 4; day++) {
        SbNight *night = SB_APPEND(pool, variant->history, variant->night_count);
        *night = (SbNight){.when = sb_pool_printf(pool, "2026-03-0%dT02:00:00Z", day),
                           .device = "First GPU",
                           .verdict = variant->verdict,
                           .passed = true,
                           .bits = {1, day < 3 ? 1 : 2},
                           .changed = day == 3};
        if (night->changed)
            *SB_APPEND(pool, night->changes, night->change_count) = text;
    }
}

SbResult *sample_result(SbPool *pool, const char *text)
{
    static uint64_t map[] = {0, 2, 4};
    static SbVarying varying = {.count = 6, .first = 2, .last = 7, .stretch = 4, .map = map, .map_count = 3};
    SbResult *result = SB_NEW(pool, SbResult, 1);
    add_stable(pool, result, text);

    SbVariantResult *racy = add_variant(pool, result, text, "racy", SB_VERDICT_RACY);
    SbCaller caller = {text, 40, text, text, false};
    SbSite sites[] = {{"my sums/é.cu", 12, text, text, text, &caller, 1, false},
                      {"/usr/include/a#b.h", 7, "read", "x = y[i];", NULL, &caller, 1, false}};
    add_finding(pool, racy, (SbFinding){.cause = SB_CAUSE_DATA_RACE, .sites = sites, .site_count = 2});
    *SB_APPEND(pool, racy->coverage.lines, racy->coverage.line_count) = (SbSourceLine){text, 3, false, text};
    racy->coverage.outputs = SB_OUTPUTS_UNTOUCHED;
    racy->printed = text;
    racy->checks.races = SB_CHECK_REDUCED;
    racy->checks.races_detail = text;

    SbVariantResult *noisy = add_variant(pool, result, text, "noisy", SB_VERDICT_WITHIN_TOLERANCE);
    add_finding(pool, noisy, (SbFinding){.cause = SB_CAUSE_FLOAT_ATOMIC_ORDER, .waiver = text});
    SbSeries *series = &noisy->cells[0].plain;
    series->spread.distinct = series->outputs[0].spread.distinct = 9;
    series->outputs[0].between_runs = sample_errors(pool, text);
    series->outputs[0].varying = &varying;

    add_finding(pool, add_variant(pool, result, text, "faulty", SB_VERDICT_ERROR),
                (SbFinding){.cause = SB_CAUSE_ASSERT});
    *SB_APPEND(pool, result->problems, result->problem_count) = sb_pool_printf(pool, "shard 1/2 is missing: %s", text);
    *SB_APPEND(pool, result->regressions, result->regression_count) =
        sb_pool_printf(pool, "the bits changed: %s", text);
    return result;
}

char *tool_output(const char *const *arguments)
{
    char *output = NULL;
    g_autofree char *complaints = NULL;
    int status = 0;
    g_assert_true(g_spawn_sync(NULL, (char **)arguments, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &output, &complaints,
                               &status, NULL));
    if (status != 0)
        g_error("%s failed:\n%s", arguments[0], complaints);
    return output;
}
