#include "report/summary.h"

#include <inttypes.h>

static void include(SbExtremes *extremes, const SbErrors *errors)
{
    if (!errors)
        return;
    extremes->compared = true;
    extremes->unmeasurable |= errors->unmeasurable > 0;
    extremes->zero_want |= errors->zero_wants > 0;
    extremes->absolute = fmax(extremes->absolute, errors->absolute.max);
    extremes->relative = fmax(extremes->relative, errors->relative.max);
    extremes->ulp = fmax(extremes->ulp, errors->ulp.max);
}

static void include_series(SbExtremes *extremes, const SbSeries *series, const char *name, unsigned against)
{
    for (const SbOutputRecord *output = series->outputs; output < series->outputs + series->output_count; output++) {
        if (name && strcmp(name, output->name) != 0)
            continue;
        if (against & SB_AGAINST_REFERENCE)
            include(extremes, output->against_reference);
        if (!(against & SB_AGAINST_EACH_OTHER))
            continue;
        include(extremes, output->between_runs);
        include(extremes, output->against_first_cell);
        for (size_t i = 0; i < output->neighbour_count; i++)
            include(extremes, &output->neighbours[i].errors);
    }
}

SbExtremes sb_extremes(const SbRecord *record, const char *output, unsigned against)
{
    SbExtremes extremes = {0};
    for (size_t i = 0; i < record->cell_count; i++) {
        include_series(&extremes, &record->cells[i].plain, output, against);
        include_series(&extremes, &record->cells[i].disturbed, output, against);
    }
    return extremes;
}

double sb_best_seconds(const SbRecord *record)
{
    double best = 0;
    for (const SbCellRecord *cell = record->cells; cell < record->cells + record->cell_count; cell++)
        if (cell->seconds > 0 && (best == 0 || cell->seconds < best))
            best = cell->seconds;
    return best;
}

const char *sb_cause_nature(const SbRecord *record, SbCause cause)
{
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
    case SB_CAUSE_BLOCK_SIZE:
    case SB_CAUSE_ARCHITECTURE:
        return record->effects[cause == SB_CAUSE_BLOCK_SIZE ? SB_AXIS_BLOCKS : SB_AXIS_ARCHS] == SB_EFFECT_FAR
                   ? "too far"
                   : "legal";
    case SB_CAUSE_REFERENCE:
        return "too far";
    default:
        return "bug";
    }
}

const SbRecord *sb_deterministic_variant(const SbResult *result, const SbRecord *record)
{
    const SbRecord *best = NULL;
    for (const SbRecord *other = result->kernels; other < result->kernels + result->kernel_count; other++)
        if (g_strcmp0(other->provenance.file, record->provenance.file) == 0 &&
            other->verdict >= SB_VERDICT_WITHIN_TOLERANCE && other->contracts[SB_CONTRACT_RUN_TO_RUN] &&
            (!best || sb_best_seconds(other) < sb_best_seconds(best)))
            best = other;
    return best;
}

const char *sb_seconds_text(SbPool *pool, double seconds)
{
    if (seconds < 999.5e-6)
        return sb_pool_printf(pool, "%.3g us", seconds * 1e6);
    return seconds < 0.9995 ? sb_pool_printf(pool, "%.3g ms", seconds * 1e3) : sb_pool_printf(pool, "%.3g s", seconds);
}

const char *sb_tolerance_text(SbPool *pool, SbTolerance tolerance)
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

const char *sb_passing_tolerance_text(SbPool *pool, SbExtremes extremes)
{
    if (extremes.unmeasurable)
        return "none, because of a NaN or an infinity";
    if (extremes.absolute == 0)
        return "0";
    const char *relative =
        extremes.zero_want ? "" : sb_pool_printf(pool, ", rtol %.2g", two_digits_above(extremes.relative));
    return sb_pool_printf(pool, "atol %.2g%s or ulp %.0f", two_digits_above(extremes.absolute), relative, extremes.ulp);
}
