#include "judge/statistics.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_histogram.h>

static const double CONFIDENCE = 0.95;

double sb_rate_bound(uint64_t seen, uint64_t trials)
{
    if (seen >= trials)
        return 1;
    if (seen == 0)
        return -expm1(log(1 - CONFIDENCE) / (double)trials);
    /* GSL's own inverse does not converge for large counts, and the CDF is monotonic. */
    double low = (double)seen / (double)trials, high = 1;
    for (int step = 0; step < 50; step++) {
        double middle = (low + high) / 2;
        *(gsl_cdf_beta_P(middle, (double)seen + 1, (double)(trials - seen)) < CONFIDENCE ? &low : &high) = middle;
    }
    return high;
}

/* Quantiles are interpolated within a bin, which is at most a quarter as wide as its values are large. */
static void complete_distribution(SbDistribution *distribution, bool whole_numbers)
{
    if (distribution->bin_count == 0 || distribution->first_bin + distribution->bin_count > SB_BIN_COUNT)
        return;
    gsl_histogram *histogram = gsl_histogram_calloc(distribution->bin_count);
    for (size_t i = 0; i <= distribution->bin_count; i++)
        histogram->range[i] = sb_bin_edge((int)(distribution->first_bin + i));
    for (size_t i = 0; i < distribution->bin_count; i++)
        gsl_histogram_accumulate(histogram, histogram->range[i], (double)distribution->bins[i]);

    double count = gsl_histogram_sum(histogram);
    if (count > 0) {
        distribution->mean = distribution->sum / count;
        distribution->deviation = sqrt(fmax(0, distribution->squares / count - pow(distribution->mean, 2)));
        gsl_histogram_pdf *pdf = gsl_histogram_pdf_alloc(distribution->bin_count);
        gsl_histogram_pdf_init(pdf, histogram);
        const double shares[] = {0.5, 0.9, 0.99};
        double *quantiles[] = {&distribution->median, &distribution->p90, &distribution->p99};
        for (size_t i = 0; i < G_N_ELEMENTS(shares); i++) {
            double quantile = fmin(gsl_histogram_pdf_sample(pdf, shares[i]), distribution->max);
            *quantiles[i] = whole_numbers ? floor(quantile) : quantile;
        }
        gsl_histogram_pdf_free(pdf);
    }
    gsl_histogram_free(histogram);
}

static void complete_errors(SbErrors *errors, SbType type)
{
    if (!errors)
        return;
    complete_distribution(&errors->absolute, !sb_type_is_float(type));
    complete_distribution(&errors->relative, false);
    complete_distribution(&errors->ulp, true);
}

void sb_statistics_complete(SbSeries *series)
{
    uint64_t most_frequent = 0;
    for (size_t i = 0; i < series->spread.digest_count; i++)
        most_frequent = MAX(most_frequent, series->spread.digests[i].runs);
    series->rate_bound = sb_rate_bound(series->runs - most_frequent, series->runs);

    for (SbOutputResult *output = series->outputs; output < series->outputs + series->output_count; output++) {
        complete_errors(output->between_runs, output->type);
        complete_errors(output->against_reference, output->type);
        complete_errors(output->against_first_cell, output->type);
        for (size_t i = 0; i < output->neighbour_count; i++)
            complete_errors(&output->neighbours[i].errors, output->type);
    }
}
