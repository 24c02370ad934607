#include "model/result.h"
#include "model/shapes.h"

static json_t *write_dim(G_GNUC_UNUSED const SbShape *shape, const void *value, G_GNUC_UNUSED SbCodec *codec)
{
    const SbDim *dim = value;
    return json_pack("[III]", (json_int_t)dim->x, (json_int_t)dim->y, (json_int_t)dim->z);
}

static bool read_dim(G_GNUC_UNUSED const SbShape *shape, const json_t *json, void *value, SbCodec *codec,
                     GError **error)
{
    SbDim *dim = value;
    return sb_shape_read(&sb_shape_u32, json_array_get(json, 0), &dim->x, codec, error) &&
           sb_shape_read(&sb_shape_u32, json_array_get(json, 1), &dim->y, codec, error) &&
           sb_shape_read(&sb_shape_u32, json_array_get(json, 2), &dim->z, codec, error);
}

static json_t *write_type(G_GNUC_UNUSED const SbShape *shape, const void *value, G_GNUC_UNUSED SbCodec *codec)
{
    return json_string(sb_type_info(*(const SbType *)value)->name);
}

static bool read_type(G_GNUC_UNUSED const SbShape *shape, const json_t *json, void *value, G_GNUC_UNUSED SbCodec *codec,
                      GError **error)
{
    return (json_is_string(json) && sb_type_parse(json_string_value(json), value)) ||
           sb_fail(error, SB_NOWHERE, "expected a type, such as \"f32\"");
}

const SbShape sb_shape_dim = {.size = sizeof(SbDim), .write = write_dim, .read = read_dim};
const SbShape sb_shape_type = {.size = sizeof(SbType), .write = write_type, .read = read_type};

static const char *const effect_names[SB_EFFECT_COUNT] = {
    [SB_EFFECT_UNTESTED] = "untested", [SB_EFFECT_SAME] = "same", [SB_EFFECT_HIDDEN] = "hidden",
    [SB_EFFECT_CLOSE] = "close",       [SB_EFFECT_FAR] = "far",
};
static const SbShape cause = SB_ENUM_SHAPE(sb_cause_names), verdict = SB_ENUM_SHAPE(sb_verdict_names),
                     check = SB_ENUM_SHAPE(sb_check_names), effect = SB_ENUM_SHAPE(effect_names),
                     contracts = SB_FLAGS_SHAPE(sb_contract_names);

static const SbField caller_fields[] = {
    SB_SCALAR(SbCaller, file),   SB_SCALAR(SbCaller, line),    SB_SCALAR(SbCaller, function),
    SB_SCALAR(SbCaller, source), SB_SCALAR(SbCaller, on_host),
};
static const SbShape caller = SB_STRUCT_SHAPE(SbCaller, caller_fields);

static const SbField site_fields[] = {
    SB_SCALAR(SbSite, file),
    SB_SCALAR(SbSite, line),
    SB_SCALAR(SbSite, role),
    SB_SCALAR(SbSite, source),
    SB_SCALAR(SbSite, on_host),
    SB_SCALAR(SbSite, function),
    SB_ARRAY(SbSite, stack, stack_count, caller),
};
const SbShape sb_shape_site = SB_STRUCT_SHAPE(SbSite, site_fields);

static const SbField step_fields[] = {
    SB_SCALAR(SbStreamStep, stream),
    SB_SCALAR(SbStreamStep, label),
    SB_SCALAR(SbStreamStep, races),
    SB_ARRAY(SbStreamStep, follows, follows_count, sb_shape_u32),
};
static const SbShape step = SB_STRUCT_SHAPE(SbStreamStep, step_fields);

static const SbField finding_fields[] = {
    SB_VALUE(SbFinding, cause, cause),
    SB_SCALAR(SbFinding, note),
    SB_ARRAY(SbFinding, sites, site_count, sb_shape_site),
    SB_SCALAR(SbFinding, subject),
    SB_SCALAR(SbFinding, param),
    SB_VALUE(SbFinding, values, sb_shape_swept_pair),
    SB_SCALAR(SbFinding, message),
    SB_SCALAR(SbFinding, why),
    SB_SCALAR(SbFinding, repair),
    SB_SCALAR(SbFinding, count),
    SB_ARRAY(SbFinding, steps, step_count, step),
    SB_SCALAR(SbFinding, evidence),
    SB_SCALAR(SbFinding, cell),
    SB_SCALAR(SbFinding, replay),
    SB_SCALAR(SbFinding, waiver),
};
static const SbShape finding = SB_STRUCT_SHAPE(SbFinding, finding_fields);

static const SbField findings_fields[] = {SB_NAMED_ARRAY("findings", SbFindings, items, count, finding)};
const SbShape sb_shape_findings = SB_STRUCT_SHAPE(SbFindings, findings_fields);

static const SbField distribution_fields[] = {
    SB_SCALAR(SbDistribution, mean),      SB_SCALAR(SbDistribution, deviation),
    SB_SCALAR(SbDistribution, median),    SB_SCALAR(SbDistribution, p90),
    SB_SCALAR(SbDistribution, p99),       SB_SCALAR(SbDistribution, max),
    SB_SCALAR(SbDistribution, sum),       SB_SCALAR(SbDistribution, squares),
    SB_SCALAR(SbDistribution, first_bin), SB_ARRAY(SbDistribution, bins, bin_count, sb_shape_u64),
};
static const SbShape distribution = SB_STRUCT_SHAPE(SbDistribution, distribution_fields);

static const SbField element_fields[] = {
    SB_SCALAR(SbElement, run),
    SB_SCALAR(SbElement, index),
    SB_SCALAR(SbElement, got),
    SB_SCALAR(SbElement, want),
};
static const SbShape element = SB_STRUCT_SHAPE(SbElement, element_fields);

static const SbField errors_fields[] = {
    SB_SCALAR(SbErrors, compared),
    SB_SCALAR(SbErrors, differing),
    SB_SCALAR(SbErrors, outside),
    SB_SCALAR(SbErrors, nans),
    SB_SCALAR(SbErrors, infinities),
    SB_SCALAR(SbErrors, unmeasurable),
    SB_SCALAR(SbErrors, zero_signs),
    SB_SCALAR(SbErrors, zero_wants),
    SB_POINTER(SbErrors, worst, element),
    SB_VALUE(SbErrors, absolute, distribution),
    SB_VALUE(SbErrors, relative, distribution),
    SB_VALUE(SbErrors, ulp, distribution),
};
static const SbShape errors = SB_STRUCT_SHAPE(SbErrors, errors_fields);

static const SbField frequency_fields[] = {
    SB_SCALAR(SbFrequency, digest),
    SB_SCALAR(SbFrequency, runs),
    SB_SCALAR(SbFrequency, first_run),
};
static const SbShape frequency = SB_STRUCT_SHAPE(SbFrequency, frequency_fields);

static const SbField spread_fields[] = {
    SB_SCALAR(SbSpread, distinct),
    SB_ARRAY(SbSpread, digests, digest_count, frequency),
};
static const SbShape spread = SB_STRUCT_SHAPE(SbSpread, spread_fields);

static const SbField varying_fields[] = {
    SB_SCALAR(SbVarying, count),
    SB_SCALAR(SbVarying, first),
    SB_SCALAR(SbVarying, last),
    SB_SCALAR(SbVarying, stretch),
    SB_ARRAY(SbVarying, map, map_count, sb_shape_u64),
};
static const SbShape varying = SB_STRUCT_SHAPE(SbVarying, varying_fields);

static const SbField neighbour_fields[] = {SB_SCALAR(SbNeighbour, cell), SB_INLINED(SbNeighbour, errors, errors)};
static const SbShape neighbour = SB_STRUCT_SHAPE(SbNeighbour, neighbour_fields);

static const SbField tolerance_fields[] = {
    SB_SCALAR(SbTolerance, atol),
    SB_SCALAR(SbTolerance, rtol),
    SB_SCALAR(SbTolerance, ulp),
};
const SbShape sb_shape_tolerance = SB_STRUCT_SHAPE(SbTolerance, tolerance_fields);

static const SbField used_tolerance_fields[] = {
    SB_SCALAR(SbUsedTolerance, output),
    SB_INLINED(SbUsedTolerance, tolerance, sb_shape_tolerance),
    SB_SCALAR(SbUsedTolerance, any_order),
    SB_SCALAR(SbUsedTolerance, basis),
};
static const SbShape used_tolerance = SB_STRUCT_SHAPE(SbUsedTolerance, used_tolerance_fields);

static const SbField output_fields[] = {
    SB_SCALAR(SbOutputResult, name),
    SB_VALUE(SbOutputResult, type, sb_shape_type),
    SB_SCALAR(SbOutputResult, count),
    SB_SCALAR(SbOutputResult, offset),
    SB_INLINED(SbOutputResult, spread, spread),
    SB_SCALAR(SbOutputResult, nans),
    SB_SCALAR(SbOutputResult, infinities),
    SB_SCALAR(SbOutputResult, negative_zeros),
    SB_POINTER(SbOutputResult, varying, varying),
    SB_POINTER(SbOutputResult, between_runs, errors),
    SB_POINTER(SbOutputResult, against_reference, errors),
    SB_POINTER(SbOutputResult, against_first_cell, errors),
    SB_ARRAY(SbOutputResult, neighbours, neighbour_count, neighbour),
    SB_SCALAR(SbOutputResult, sample),
    SB_POINTER(SbOutputResult, tolerance, used_tolerance),
};
static const SbShape output = SB_STRUCT_SHAPE(SbOutputResult, output_fields);

static const SbField series_fields[] = {
    SB_SCALAR(SbSeries, runs),
    SB_INLINED(SbSeries, spread, spread),
    SB_SCALAR(SbSeries, rate_bound),
    SB_ARRAY(SbSeries, outputs, output_count, output),
};
static const SbShape series = SB_STRUCT_SHAPE(SbSeries, series_fields);

static const SbField input_fields[] = {
    SB_SCALAR(SbInputSummary, name),
    SB_VALUE(SbInputSummary, type, sb_shape_type),
    SB_SCALAR(SbInputSummary, count),
    SB_SCALAR(SbInputSummary, contents),
};
static const SbShape input = SB_STRUCT_SHAPE(SbInputSummary, input_fields);

static const SbField launch_fields[] = {
    SB_SCALAR(SbProgramLaunch, number),
    SB_VALUE(SbProgramLaunch, grid, sb_shape_dim),
    SB_SCALAR(SbProgramLaunch, shared),
    SB_SCALAR(SbProgramLaunch, range),
};
static const SbShape launch = SB_STRUCT_SHAPE(SbProgramLaunch, launch_fields);

static const SbField setting_fields[] = {SB_SCALAR(SbSetting, name), SB_SCALAR(SbSetting, value)};
static const SbShape setting = SB_STRUCT_SHAPE(SbSetting, setting_fields);

static const SbField launch_summary_fields[] = {
    SB_SCALAR(SbLaunchSummary, kernel),
    SB_VALUE(SbLaunchSummary, grid, sb_shape_dim),
    SB_VALUE(SbLaunchSummary, block, sb_shape_dim),
    SB_VALUE(SbLaunchSummary, cluster, sb_shape_dim),
    SB_SCALAR(SbLaunchSummary, shared),
    SB_SCALAR(SbLaunchSummary, repeat),
};
const SbShape sb_shape_launch_summary = SB_STRUCT_SHAPE(SbLaunchSummary, launch_summary_fields);

static const SbField cell_fields[] = {
    SB_POINTER(SbCellResult, launch, launch),
    SB_VALUE(SbCellResult, block, sb_shape_dim),
    SB_SCALAR(SbCellResult, block_label),
    SB_VALUE(SbCellResult, sweep, sb_shape_sweep),
    SB_SCALAR(SbCellResult, arch),
    SB_SCALAR(SbCellResult, device),
    SB_SCALAR(SbCellResult, skipped),
    SB_SCALAR(SbCellResult, code),
    SB_SCALAR(SbCellResult, seconds),
    SB_INLINED(SbCellResult, plain, series),
    SB_VALUE(SbCellResult, disturbed, series),
    SB_ARRAY(SbCellResult, inputs, input_count, input),
    SB_ARRAY(SbCellResult, params, param_count, setting),
    SB_ARRAY(SbCellResult, launches, launch_count, sb_shape_launch_summary),
    SB_SCALAR(SbCellResult, sms),
};
static const SbShape cell = SB_STRUCT_SHAPE(SbCellResult, cell_fields);

static const SbField waiver_fields[] = {
    SB_VALUE(SbWaiver, cause, cause),
    SB_SCALAR(SbWaiver, file),
    SB_SCALAR(SbWaiver, line),
    SB_SCALAR(SbWaiver, reason),
};
static const SbShape waiver = SB_STRUCT_SHAPE(SbWaiver, waiver_fields);

static const SbField policy_fields[] = {
    SB_VALUE(SbPolicy, required, contracts),
    SB_ARRAY(SbPolicy, waivers, waiver_count, waiver),
};
static const SbShape policy = SB_STRUCT_SHAPE(SbPolicy, policy_fields);

static const SbField build_fields[] = {
    SB_SCALAR(SbProvenance, compiler),
    SB_ARRAY(SbProvenance, options, option_count, sb_shape_string),
    SB_ARRAY(SbProvenance, params, param_count, setting),
    SB_ARRAY(SbProvenance, sources, source_count, setting),
};
static const SbShape build = SB_STRUCT_SHAPE(SbProvenance, build_fields);

static const SbField origin_fields[] = {
    SB_SCALAR(SbOrigin, samebits), SB_SCALAR(SbOrigin, driver),        SB_SCALAR(SbOrigin, file),
    SB_SCALAR(SbOrigin, finished), SB_SCALAR(SbOrigin, seed),          SB_SCALAR(SbOrigin, sim_sizes),
    SB_SCALAR(SbOrigin, sm_count), SB_INLINED(SbOrigin, build, build),
};
static const SbShape origin = SB_STRUCT_SHAPE(SbOrigin, origin_fields);

static const SbField checks_fields[] = {
    SB_VALUE(SbChecks, races, check),        SB_SCALAR(SbChecks, races_detail),
    SB_VALUE(SbChecks, plain, check),        SB_VALUE(SbChecks, disturbance, check),
    SB_SCALAR(SbChecks, disturbance_detail), SB_VALUE(SbChecks, sanitizer, check),
    SB_SCALAR(SbChecks, sanitizer_detail),   SB_VALUE(SbChecks, inputs, check),
    SB_SCALAR(SbChecks, inputs_detail),
};
static const SbShape checks = SB_STRUCT_SHAPE(SbChecks, checks_fields);

static const SbField source_line_fields[] = {
    SB_SCALAR(SbSourceLine, file),
    SB_SCALAR(SbSourceLine, line),
    SB_SCALAR(SbSourceLine, ran),
    SB_SCALAR(SbSourceLine, source),
};
static const SbShape source_line = SB_STRUCT_SHAPE(SbSourceLine, source_line_fields);

static const SbShape output_use = SB_ENUM_SHAPE(sb_output_use_names);
static const SbField coverage_fields[] = {
    SB_VALUE(SbVariantCoverage, outputs, output_use),
    SB_ARRAY(SbVariantCoverage, lines, line_count, source_line),
};
static const SbShape coverage = SB_STRUCT_SHAPE(SbVariantCoverage, coverage_fields);

/* An object with the key "runs", and one for each axis. `fields` has room for them all. */
static SbShape effects_shape(SbField *fields)
{
    fields[0] = (SbField)SB_VALUE(SbEffects, runs, effect);
    for (size_t i = 0; i < sb_axis_count; i++)
        fields[1 + i] = (SbField){
            .name = sb_axes[i].name, .shape = &effect, .offset = offsetof(SbEffects, axes) + i * sizeof(SbEffect)};
    return (SbShape){.size = sizeof(SbEffects), .fields = fields, .count = 1 + sb_axis_count};
}

static json_t *write_effects(G_GNUC_UNUSED const SbShape *shape, const void *value, SbCodec *codec)
{
    SbField fields[1 + SB_MOST_AXES];
    SbShape object = effects_shape(fields);
    return sb_struct_write(&object, value, codec);
}

static bool read_effects(G_GNUC_UNUSED const SbShape *shape, const json_t *json, void *value, SbCodec *codec,
                         GError **error)
{
    SbField fields[1 + SB_MOST_AXES];
    SbShape object = effects_shape(fields);
    return sb_struct_read(&object, json, value, codec, error);
}

static const SbShape effects = {.size = sizeof(SbEffects), .write = write_effects, .read = read_effects};

static const SbField device_fields[] = {
    SB_SCALAR(SbDeviceResult, name),
    SB_VALUE(SbDeviceResult, provenance, origin),
    SB_VALUE(SbDeviceResult, checks, checks),
};
static const SbShape device = SB_STRUCT_SHAPE(SbDeviceResult, device_fields);

static const SbField night_fields[] = {
    SB_SCALAR(SbNight, when),
    SB_SCALAR(SbNight, device),
    SB_VALUE(SbNight, verdict, verdict),
    SB_SCALAR(SbNight, passed),
    SB_SCALAR(SbNight, bits),
    SB_SCALAR(SbNight, changed),
    SB_SCALAR(SbNight, regressed),
    SB_ARRAY(SbNight, changes, change_count, sb_shape_string),
};
static const SbShape night = SB_STRUCT_SHAPE(SbNight, night_fields);

static const SbShape atomics = SB_ENUM_SHAPE(sb_atomics_names);
static const SbField kernel_fields[] = {
    SB_SCALAR(SbKernelFacts, short_name), SB_SCALAR(SbKernelFacts, library),  SB_VALUE(SbKernelFacts, atomics, atomics),
    SB_SCALAR(SbKernelFacts, launches),   SB_SCALAR(SbKernelFacts, replayed), SB_SCALAR(SbKernelFacts, is_checked),
    SB_SCALAR(SbKernelFacts, device),     SB_SCALAR(SbKernelFacts, arch),
};

static json_t *write_kernel(const SbShape *shape, const void *value, SbCodec *codec)
{
    return ((const SbKernelFacts *)value)->short_name ? sb_struct_write(shape, value, codec) : NULL;
}

static const SbShape kernel = {.size = sizeof(SbKernelFacts),
                               .write = write_kernel,
                               .read = sb_struct_read,
                               .fields = kernel_fields,
                               .count = G_N_ELEMENTS(kernel_fields)};

static const SbField variant_fields[] = {
    SB_SCALAR(SbVariantResult, experiment),
    SB_NAMED_VALUE("variant", SbVariantResult, name, sb_shape_string),
    SB_SCALAR(SbVariantResult, backend),
    SB_NAMED_VALUE("trace", SbVariantResult, kernel, kernel),
    SB_VALUE(SbVariantResult, verdict, verdict),
    SB_ARRAY(SbVariantResult, causes, cause_count, cause),
    SB_SCALAR(SbVariantResult, passed),
    SB_VALUE(SbVariantResult, contracts, contracts),
    SB_VALUE(SbVariantResult, effects, effects),
    SB_VALUE(SbVariantResult, checks, checks),
    SB_VALUE(SbVariantResult, coverage, coverage),
    SB_INLINED(SbVariantResult, findings, sb_shape_findings),
    SB_NAMED_ARRAY("notes", SbVariantResult, notes.items, notes.count, finding),
    SB_INLINED(SbVariantResult, policy, policy),
    SB_ARRAY(SbVariantResult, tolerances, tolerance_count, used_tolerance),
    SB_SCALAR(SbVariantResult, printed),
    SB_VALUE(SbVariantResult, provenance, origin),
    SB_ARRAY(SbVariantResult, devices, device_count, device),
    SB_ARRAY(SbVariantResult, history, night_count, night),
    SB_ARRAY(SbVariantResult, cells, cell_count, cell),
};
const SbShape sb_shape_variant = SB_STRUCT_SHAPE(SbVariantResult, variant_fields);

static const SbField shard_fields[] = {SB_SCALAR(SbShard, index), SB_SCALAR(SbShard, count), SB_SCALAR(SbShard, job)};
static const SbShape shard = SB_STRUCT_SHAPE(SbShard, shard_fields);

static const SbField unchecked_fields[] = {
    SB_SCALAR(SbUnchecked, experiment), SB_SCALAR(SbUnchecked, variant),  SB_SCALAR(SbUnchecked, short_name),
    SB_SCALAR(SbUnchecked, reason),     SB_SCALAR(SbUnchecked, launches),
};
static const SbShape unchecked = SB_STRUCT_SHAPE(SbUnchecked, unchecked_fields);

static const SbField result_fields[] = {
    SB_POINTER(SbResult, shard, shard),
    SB_ARRAY(SbResult, required_devices, required_device_count, sb_shape_string),
    SB_ARRAY(SbResult, problems, problem_count, sb_shape_string),
    SB_ARRAY(SbResult, regressions, regression_count, sb_shape_string),
    SB_ARRAY(SbResult, unchecked, unchecked_count, unchecked),
    SB_ARRAY(SbResult, kernels, kernel_count, sb_shape_variant),
};
const SbShape sb_shape_result = SB_STRUCT_SHAPE(SbResult, result_fields);
