#include "report/phrases.h"

#include <inttypes.h>

const char *const sb_effect_words[SB_EFFECT_COUNT] = {
    [SB_EFFECT_UNTESTED] = "-",  [SB_EFFECT_SAME] = "same", [SB_EFFECT_HIDDEN] = "?",
    [SB_EFFECT_CLOSE] = "close", [SB_EFFECT_FAR] = "FAR",
};

const char *const sb_status_words[SB_STATUS_COUNT] = {
    [SB_STATUS_FAILED] = "FAIL", [SB_STATUS_SKIPPED] = "skip", [SB_STATUS_PASSED] = "pass"};

static const char effects_legend[] =
    "Across runs and along each axis the bits are the same, close (within the tolerance) or FAR; ? is hidden by "
    "the runs' own noise, and - was not varied. Errors are absolute.";

static const char trace_legend[] = "Worst is the largest absolute difference between runs. Atomics are those in the "
                                   "machine code; untyped ones, such as compare-and-swap, may add floats.";

const char *sb_legend(const SbResult *result)
{
    if (!sb_is_check(result))
        return sb_is_of_programs(result) ? trace_legend : effects_legend;
    for (size_t i = 0; i < result->kernel_count; i++)
        if (result->kernels[i].effects.runs >= SB_EFFECT_CLOSE)
            return "Worst is the largest absolute difference between repeats of a launch under other schedules.";
    return "";
}

const char *sb_cause_nature(const SbVariantResult *variant, SbCause cause)
{
    for (size_t i = 0; i < variant->findings.count; i++)
        if (variant->findings.items[i].cause == cause && sb_is_lost_input(&variant->findings.items[i]))
            return "lost input";
    if (sb_axis_of_cause(cause))
        return sb_effect_of_cause(&variant->effects, cause) == SB_EFFECT_FAR ? "too far" : "legal";
    switch (cause) {
    case SB_CAUSE_COMPILE:
    case SB_CAUSE_LAUNCH:
    case SB_CAUSE_UNSUPPORTED:
        return "not run";
    case SB_CAUSE_TIMEOUT:
        return "slow or hung";
    case SB_CAUSE_UNEXPLAINED:
        return "bug or legal";
    case SB_CAUSE_FLOAT_ATOMIC_ORDER:
    case SB_CAUSE_ATOMIC_ORDER:
        return "legal";
    case SB_CAUSE_REFERENCE:
        return "too far";
    default:
        return "bug";
    }
}

const char *sb_finding_nature(const SbVariantResult *variant, const SbFinding *finding)
{
    return finding->note ? "note" : finding->waiver ? "waived" : sb_cause_nature(variant, finding->cause);
}

const char *sb_finding_name(const SbFinding *finding)
{
    bool harmless = finding->note && sb_cause_kind(finding->cause) == SB_KIND_DEFECT;
    return harmless ? "not a defect" : sb_cause_names[finding->cause];
}

const char *sb_evidence_text(SbPool *pool, const SbFinding *finding)
{
    if (!finding->evidence || finding->count < 2)
        return finding->evidence;
    return sb_pool_printf(pool, "%s, seen %" PRIu64 " times", finding->evidence, finding->count);
}

const char *sb_variant_text(SbPool *pool, const SbVariantResult *variant)
{
    return sb_pool_printf(pool, "%s/%s", variant->experiment, sb_variant_short_name(variant));
}

const char *sb_launches_text(SbPool *pool, const SbKernelFacts *kernel)
{
    return sb_pool_printf(pool, "%" PRIu64 " of %" PRIu64, kernel->replayed, kernel->launches);
}

const char *sb_traced_text(SbPool *pool, const SbKernelFacts *kernel)
{
    return sb_pool_printf(pool, "%s launches replayed; launched by %s; atomics: %s", sb_launches_text(pool, kernel),
                          kernel->library ? kernel->library : "an unknown library", sb_atomics_names[kernel->atomics]);
}

const char *sb_checked_text(SbPool *pool, const SbKernelFacts *kernel)
{
    return sb_pool_printf(pool, "%" PRIu64 " launch%s checked, %" PRIu64 " repeated under other schedules",
                          kernel->launches, kernel->launches == 1 ? "" : "es", kernel->replayed);
}

const char *sb_cause_text(SbPool *pool, const SbVariantResult *variant)
{
    if (variant->cause_count == 0)
        return sb_variant_wrote_nothing(variant) ? "NO OUTPUT WRITTEN" : "";
    SbCause cause = variant->causes[0];
    return sb_pool_printf(pool, "%s (%s)", sb_cause_names[cause], sb_cause_nature(variant, cause));
}

const char *sb_broken_contracts_text(SbPool *pool, const SbVariantResult *variant)
{
    g_autoptr(GString) broken = g_string_new(NULL);
    bool tested = variant->verdict != SB_VERDICT_ERROR && variant->verdict != SB_VERDICT_NO_DEFECT;
    for (SbContract contract = 0; contract < SB_CONTRACT_COUNT && tested; contract++)
        if (variant->policy.required[contract] && !variant->contracts[contract])
            g_string_append_printf(broken, "%s%s", broken->len ? ", " : "; breaks contract ",
                                   sb_contract_names[contract]);
    return sb_pool_printf(pool, "%s%s", broken->str, variant->passed && broken->len ? " (waived)" : "");
}

const char *sb_verdict_text(SbPool *pool, const SbVariantResult *variant)
{
    const char *cause = sb_cause_text(pool, variant);
    return sb_pool_printf(pool, "%s%s%s%s", sb_verdict_names[variant->verdict], *cause ? ": " : "", cause,
                          sb_broken_contracts_text(pool, variant));
}

const char *sb_alternative_text(SbPool *pool, const SbResult *result, const SbVariantResult *variant)
{
    if (!sb_has_matrix(variant) || variant->cause_count == 0 ||
        (variant->causes[0] != SB_CAUSE_FLOAT_ATOMIC_ORDER && variant->causes[0] != SB_CAUSE_ATOMIC_ORDER))
        return NULL;
    const SbVariantResult *other = sb_deterministic_variant(result, variant);
    if (!other)
        return NULL;
    double ours = sb_best_seconds(variant), theirs = sb_best_seconds(other);
    const char *cost = ours > 0 && theirs > 0
                           ? sb_pool_printf(pool, ": %s against %s, %.3g times as %s", sb_seconds_text(pool, theirs),
                                            sb_seconds_text(pool, ours), fmax(theirs / ours, ours / theirs),
                                            theirs < ours ? "fast" : "long")
                           : "";
    return sb_pool_printf(pool, "For the same bits in every run, use variant %s%s.", other->name, cost);
}

static void add_device(SbPool *pool, GPtrArray *names, const SbVariantResult *variant, const char *device)
{
    const char *driver = variant->provenance.driver;
    for (size_t i = 0; i < variant->device_count; i++)
        if (g_strcmp0(variant->devices[i].name, device) == 0)
            driver = variant->devices[i].provenance.driver;
    const char *name = driver ? sb_pool_printf(pool, "%s (driver %s)", device, driver)
                       : g_strcmp0(variant->backend, "sim") == 0 ? sb_pool_printf(pool, "the %s", device)
                                                                 : device;
    if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, (char *)name);
}

static const char *devices_text(SbPool *pool, const SbResult *result)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const SbVariantResult *variant = result->kernels; variant < result->kernels + result->kernel_count;
         variant++) {
        for (size_t i = 0; i < variant->cell_count; i++)
            if (variant->cells[i].device)
                add_device(pool, names, variant, variant->cells[i].device);
        for (size_t i = 0; variant->kernel.is_checked && i < MAX(variant->device_count, 1); i++)
            add_device(pool, names, variant,
                       variant->device_count ? variant->devices[i].name : sb_variant_device(variant));
    }
    g_autoptr(GString) text = g_string_new(names->len ? "" : "no device");
    for (unsigned i = 0; i < names->len; i++)
        g_string_append_printf(text, "%s%s",
                               i == 0               ? ""
                               : i + 1 < names->len ? ", "
                                                    : " and ",
                               (const char *)names->pdata[i]);
    return sb_pool_strdup(pool, text->str);
}

/* "2 of 3 kernels passed", where a copy or the host is counted apart. */
static const char *passed_text(SbPool *pool, const SbResult *result)
{
    size_t count = 0, passed = 0, others_failed = 0;
    for (const SbVariantResult *variant = result->kernels; variant < result->kernels + result->kernel_count;
         variant++) {
        bool other = sb_variant_is_other_operation(variant);
        count += !other;
        passed += !other && sb_test_status(variant->verdict, variant->passed) == SB_STATUS_PASSED;
        others_failed += other && !variant->passed;
    }
    const char *text = sb_pool_printf(pool, "%zu of %zu %s%s passed", passed, count,
                                      sb_is_of_programs(result) ? "kernel" : "variant", count == 1 ? "" : "s");
    if (others_failed == 0)
        return text;
    const char *plural = others_failed == 1 ? "" : "s";
    return count ? sb_pool_printf(pool, "%zu operation%s outside the kernels failed; %s", others_failed, plural, text)
                 : sb_pool_printf(pool, "%zu operation%s failed", others_failed, plural);
}

const char *sb_totals_text(SbPool *pool, const SbResult *result)
{
    const char *reservation = result->problem_count      ? ", but some of the job could not be done"
                              : result->regression_count ? ", but some got worse since the baseline"
                                                         : "";
    size_t skipped = sb_status_count(result, SB_STATUS_SKIPPED), idle = 0;
    for (size_t i = 0; i < result->kernel_count; i++)
        idle += sb_variant_wrote_nothing(&result->kernels[i]);
    return sb_pool_printf(pool, "%s%s%s%s", passed_text(pool, result),
                          skipped ? sb_pool_printf(pool, " and %zu skipped as unsupported", skipped) : "", reservation,
                          idle ? sb_pool_printf(pool, "; %zu wrote no output", idle) : "");
}

const char *sb_change_text(SbPool *pool, const SbNight *night)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s on %s", night->when, night->device);
    for (size_t i = 0; i < night->change_count; i++)
        g_string_append_printf(text, "%s%s", i ? "; " : ": ", night->changes[i]);
    return sb_pool_strdup(pool, text->str);
}

const char *sb_ran_on_text(SbPool *pool, const SbResult *result)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s %s", sb_is_check(result) ? "Checked on" : "On", devices_text(pool, result));
    const char *arch = sb_is_check(result) ? result->kernels[0].kernel.arch : NULL;
    for (size_t i = 0; arch && i < result->kernel_count; i++)
        if (g_strcmp0(result->kernels[i].kernel.arch, arch) != 0 || result->kernels[i].device_count > 0)
            arch = NULL;
    if (arch)
        g_string_append_printf(text, ", as %s", arch);
    if (result->shard)
        g_string_append_printf(text, "; only shard %u/%u of the job", result->shard->index, result->shard->count);
    for (size_t i = 0; i < result->required_device_count; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "; required: ", result->required_devices[i]);
    return sb_pool_strdup(pool, text->str);
}

const char *sb_place_text(SbPool *pool, const SbVariantResult *variant, SbOutputPlace place)
{
    const SbSpread *spread = &place.output->spread;
    uint64_t most_frequent = 0;
    for (size_t i = 0; i < spread->digest_count; i++)
        most_frequent = MAX(most_frequent, spread->digests[i].runs);
    const char *results =
        spread->distinct == 1 && spread->digest_count > 0
            ? sb_pool_printf(pool, "digest %.12s in all", sb_digest_text(spread->digests[0].digest).text)
            : sb_pool_printf(pool, "%" PRIu64 " distinct results, the commonest in %" PRIu64, spread->distinct,
                             most_frequent);
    return sb_pool_printf(pool, "%s, %s: %s of %" PRIu64 " %sruns", place.output->name,
                          sb_cell_text(pool, place.cell, variant->device_count > 0), results, place.series->runs,
                          place.series == &place.cell->disturbed ? "disturbed " : "");
}

const char *sb_errors_text(SbPool *pool, const SbOutputResult *output, const SbErrors *errors)
{
    const SbElement *worst = errors->worst;
    return sb_pool_printf(pool,
                          "%" PRIu64 " of %" PRIu64 " values differ, %" PRIu64
                          " beyond the tolerance; worst %s[%" PRIu64 "] = %s in run %" PRIu64 ", not %s",
                          errors->differing, errors->compared, errors->outside, output->name,
                          output->offset + worst->index, worst->got, worst->run, worst->want);
}

static const char *specials_text(SbPool *pool, uint64_t nans, uint64_t infinities, uint64_t zeros,
                                 const char *zeros_name)
{
    return sb_pool_printf(pool, "%" PRIu64 " NaN, %" PRIu64 " infinite, %" PRIu64 " %s", nans, infinities, zeros,
                          zeros_name);
}

const char *sb_special_errors_text(SbPool *pool, const SbErrors *errors)
{
    if (!errors->nans && !errors->infinities && !errors->zero_signs)
        return NULL;
    return specials_text(pool, errors->nans, errors->infinities, errors->zero_signs, "in the sign of zero");
}

const char *sb_special_values_text(SbPool *pool, const SbOutputResult *output)
{
    return sb_pool_printf(
        pool, "%s holds %s", output->name,
        specials_text(pool, output->nans, output->infinities, output->negative_zeros, "negative zero"));
}

const char *sb_varying_text(SbPool *pool, const SbOutputResult *output)
{
    const SbVarying *varying = output->varying;
    return sb_pool_printf(pool,
                          "%" PRIu64 " of %" PRIu64 " elements vary (%.3g%%), from [%" PRIu64 "] to [%" PRIu64 "]",
                          varying->count, output->count, 100.0 * (double)varying->count / (double)output->count,
                          output->offset + varying->first, output->offset + varying->last);
}

const char *sb_error_text(SbPool *pool, SbExtremes extremes)
{
    if (extremes.unmeasurable)
        return "NaN/inf";
    if (extremes.partial && extremes.absolute == 0)
        return "unknown";
    return sb_pool_printf(pool, "%.2g%s", extremes.absolute, extremes.partial ? " or more" : "");
}

const char *sb_slowdown_text(SbPool *pool, double seconds, double fastest)
{
    if (fastest == 0 || seconds < 1.05 * fastest)
        return "";
    return sb_pool_printf(pool, "%.*fx", seconds < 10 * fastest, seconds / fastest);
}

const char *sb_seconds_text(SbPool *pool, double seconds)
{
    if (seconds < 999.5e-6)
        return sb_pool_printf(pool, "%.3g us", seconds * 1e6);
    return seconds < 0.9995 ? sb_pool_printf(pool, "%.3g ms", seconds * 1e3) : sb_pool_printf(pool, "%.3g s", seconds);
}

static const char *bounds_text(SbPool *pool, SbTolerance tolerance)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (tolerance.atol > 0)
        g_string_append_printf(text, ", atol %.3g", tolerance.atol);
    if (tolerance.rtol > 0)
        g_string_append_printf(text, ", rtol %.3g", tolerance.rtol);
    if (tolerance.ulp > 0)
        g_string_append_printf(text, ", ulp %" PRIu64, tolerance.ulp);
    return sb_pool_strdup(pool, text->len ? text->str + 2 : "0");
}

/* Rounded up, so that the figure passes when it is copied into an experiment. */
static double two_digits_above(double value)
{
    double unit = pow(10, floor(log10(value)) - 1);
    return value > 0 ? (floor(value / unit * (1 + 1e-12)) + 1) * unit : 0;
}

/* Each of these alone would pass: "atol 0.032, rtol 3.1e-05 or ulp 512". */
static const char *passing_text(SbPool *pool, SbExtremes extremes)
{
    if (extremes.unmeasurable)
        return "none, because of a NaN or an infinity";
    if (extremes.partial)
        return "unknown, because not all of the output was compared";
    if (extremes.absolute == 0)
        return "0";
    const char *relative =
        extremes.zero_want ? "" : sb_pool_printf(pool, ", rtol %.2g", two_digits_above(extremes.relative));
    return sb_pool_printf(pool, "atol %.2g%s or ulp %.0f", two_digits_above(extremes.absolute), relative, extremes.ulp);
}

const char *sb_tolerance_text(SbPool *pool, const SbVariantResult *variant, const SbUsedTolerance *used,
                              SbOutputPlace shown)
{
    if (shown.output && shown.output->tolerance)
        used = shown.output->tolerance;
    SbExtremes extremes = sb_extremes(variant, used->output, SB_AGAINST_EACH_OTHER | SB_AGAINST_REFERENCE);
    return sb_pool_printf(pool, "tolerance for %s%s: %s (%s); smallest that passes: %s", used->output,
                          used->any_order ? ", sorted" : "", bounds_text(pool, used->tolerance), used->basis,
                          passing_text(pool, extremes));
}
