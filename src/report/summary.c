#include "report/summary.h"

static void include(SbExtremes *extremes, const SbErrors *errors)
{
    if (!errors)
        return;
    extremes->compared = true;
    extremes->unmeasurable |= errors->unmeasurable > 0;
    extremes->partial |= errors->outside > errors->compared;
    extremes->zero_want |= errors->zero_wants > 0;
    extremes->absolute = fmax(extremes->absolute, errors->absolute.max);
    extremes->relative = fmax(extremes->relative, errors->relative.max);
    extremes->ulp = fmax(extremes->ulp, errors->ulp.max);
}

static void include_series(SbExtremes *extremes, const SbSeries *series, const char *name, unsigned against)
{
    for (const SbOutputResult *output = series->outputs; output < series->outputs + series->output_count; output++) {
        if (name && strcmp(name, output->name) != 0)
            continue;
        if (against & SB_AGAINST_REFERENCE)
            include(extremes, output->against_reference);
        if (!(against & SB_AGAINST_EACH_OTHER))
            continue;
        include(extremes, output->between_runs);
        include(extremes, output->against_first_cell);
        for (size_t i = 0; i < output->neighbour_count; i++) {
            include(extremes, &output->neighbours[i].errors);
            extremes->partial |= output->neighbours[i].errors.compared < output->count;
        }
    }
}

SbExtremes sb_extremes(const SbVariantResult *variant, const char *output, unsigned against)
{
    SbExtremes extremes = {0};
    for (size_t i = 0; i < variant->cell_count; i++) {
        include_series(&extremes, &variant->cells[i].plain, output, against);
        include_series(&extremes, &variant->cells[i].disturbed, output, against);
    }
    return extremes;
}

double sb_best_seconds(const SbVariantResult *variant)
{
    double best = 0;
    for (const SbCellResult *cell = variant->cells; cell < variant->cells + variant->cell_count; cell++)
        if (cell->seconds > 0 && (best == 0 || cell->seconds < best))
            best = cell->seconds;
    return best;
}

/* The variants of a draft are unrelated kernels. */
static bool has_outputs_of(const SbVariantResult *other, const SbVariantResult *variant)
{
    for (size_t i = 0; i < variant->tolerance_count; i++) {
        size_t k = 0;
        while (k < other->tolerance_count && strcmp(other->tolerances[k].output, variant->tolerances[i].output) != 0)
            k++;
        if (k == other->tolerance_count)
            return false;
    }
    return true;
}

const SbVariantResult *sb_deterministic_variant(const SbResult *result, const SbVariantResult *variant)
{
    const SbVariantResult *best = NULL;
    for (const SbVariantResult *other = result->kernels; other < result->kernels + result->kernel_count; other++)
        if (g_strcmp0(other->provenance.file, variant->provenance.file) == 0 &&
            other->verdict >= SB_VERDICT_WITHIN_TOLERANCE && other->contracts[SB_CONTRACT_RUN_TO_RUN] &&
            has_outputs_of(other, variant) && (!best || sb_best_seconds(other) < sb_best_seconds(best)))
            best = other;
    return best;
}

static bool same_experiment(const SbVariantResult *a, const SbVariantResult *b)
{
    return g_strcmp0(a->experiment, b->experiment) == 0 && g_strcmp0(a->provenance.file, b->provenance.file) == 0;
}

bool sb_next_group(const SbResult *result, SbGroup *group)
{
    size_t next = group->end ? (size_t)(group->end - result->kernels) : 0;
    if (next == result->kernel_count)
        return false;
    const SbVariantResult *first = &result->kernels[next];
    *group = (SbGroup){.first = first};
    for (; next < result->kernel_count && same_experiment(first, &result->kernels[next]); next++) {
        double seconds = sb_best_seconds(&result->kernels[next]);
        if (seconds > 0 && (group->fastest == 0 || seconds < group->fastest))
            group->fastest = seconds;
    }
    group->end = result->kernels + next;
    return true;
}

SbTestStatus sb_test_status(SbVerdict verdict, bool passed)
{
    return !passed ? SB_STATUS_FAILED : verdict == SB_VERDICT_ERROR ? SB_STATUS_SKIPPED : SB_STATUS_PASSED;
}

size_t sb_status_count(const SbResult *result, SbTestStatus status)
{
    size_t count = 0;
    for (size_t i = 0; i < result->kernel_count; i++)
        count += sb_test_status(result->kernels[i].verdict, result->kernels[i].passed) == status;
    return count;
}

static bool is_latest_of_its_device(const SbVariantResult *variant, const SbNight *night)
{
    for (const SbNight *later = night + 1; later < variant->history + variant->night_count; later++)
        if (strcmp(later->device, night->device) == 0)
            return false;
    return true;
}

/* A night that got worse starts another failure, so that an old one cannot hide a new one. */
static const SbNight *start_of_failure(const SbVariantResult *variant, const SbNight *latest)
{
    const SbNight *start = latest;
    for (size_t i = latest - variant->history; i > 0 && !start->regressed; i--) {
        const SbNight *night = &variant->history[i - 1];
        if (strcmp(night->device, latest->device) != 0)
            continue;
        if (night->passed)
            break;
        start = night;
    }
    return start;
}

const SbNight *sb_failing_since(const SbVariantResult *variant)
{
    const SbNight *since = NULL;
    for (const SbNight *night = variant->history; night < variant->history + variant->night_count; night++) {
        if (night->passed || !is_latest_of_its_device(variant, night))
            continue;
        const SbNight *start = start_of_failure(variant, night);
        if (start == night)
            return NULL;
        since = since && since < start ? since : start;
    }
    return since;
}

bool sb_has_history(const SbResult *result)
{
    for (size_t i = 0; i < result->kernel_count; i++)
        if (result->kernels[i].night_count > 0)
            return true;
    return false;
}

bool sb_is_of_programs(const SbResult *result)
{
    for (size_t i = 0; i < result->kernel_count; i++)
        if (sb_has_matrix(&result->kernels[i]))
            return false;
    return result->kernel_count + result->unchecked_count > 0;
}

bool sb_is_check(const SbResult *result)
{
    for (size_t i = 0; i < result->kernel_count; i++)
        if (!result->kernels[i].kernel.is_checked)
            return false;
    return result->kernel_count > 0;
}

bool sb_shows_axis(const SbVariantResult *variant, size_t axis)
{
    if (sb_axes[axis].is_swept)
        return sb_variant_sweep(variant).count > 0;
    return sb_has_matrix(variant) &&
           (sb_axes[axis].kind == SB_AXIS_DEVICE ? variant->device_count > 0 : sb_variant_has_code(variant));
}

/* Larger for a worse output; 0 for one that needs no mention. Where both kinds of run vary harmlessly, the plain ones
 * are the user's own. */
static double severity(const SbOutputResult *output, bool disturbed)
{
    const SbErrors *all[] = {output->between_runs, output->against_reference, output->against_first_cell};
    double outside = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        outside += all[i] ? (double)all[i]->outside : 0;
    for (size_t i = 0; i < output->neighbour_count; i++)
        outside += (double)output->neighbours[i].errors.outside;
    if (output->spread.distinct > 1)
        return 4 * outside + (disturbed ? 2 : 3) - 1 / (double)output->spread.distinct;
    return 4 * outside + (output->against_first_cell || output->neighbour_count || output->nans || output->infinities);
}

SbOutputPlace sb_worst_place(const SbVariantResult *variant, const char *name)
{
    SbOutputPlace worst = {0};
    double most = 0;
    for (size_t i = 0; i < variant->cell_count; i++) {
        const SbCellResult *cell = &variant->cells[i];
        const SbSeries *both[] = {&cell->plain, &cell->disturbed};
        for (size_t j = 0; j < G_N_ELEMENTS(both); j++) {
            const SbOutputResult *output = sb_output_named(both[j], name);
            double here = output ? severity(output, both[j] == &cell->disturbed) : 0;
            if (here > most) {
                most = here;
                worst = (SbOutputPlace){cell, both[j], output};
            }
        }
    }
    return worst;
}
