#include "result/diff/shift.h"

#include <gsl/gsl_cdf.h>

/* More would add time, and no power that matters. */
enum { MOST_RUNS = 10000 };

/* By what factor errors must grow. */
static const double MARGIN = 2;

SbErrorSample sb_errors_between_runs(const SbSeries *series, const SbOutputResult *output)
{
    return (SbErrorSample){output->between_runs, true, series->runs - output->spread.digests[0].runs};
}

SbErrorSample sb_errors_against_reference(const SbSeries *series, const SbOutputResult *output)
{
    /* Runs that match the reference add nothing to its histogram, and which those were is not stored. */
    const SbErrors *errors = output->against_reference;
    uint64_t fewest = errors ? errors->differing / MAX(output->count, 1) : 0;
    return (SbErrorSample){errors, false, MIN(series->runs, MAX(fewest, output->spread.distinct - 1))};
}

/* Of the bins that lie wholly above `bound`. */
static double share_above(const SbDistribution *distribution, double bound)
{
    double above = 0, all = 0;
    for (size_t i = 0; i < distribution->bin_count; i++) {
        all += (double)distribution->bins[i];
        if (sb_bin_edge((int)(distribution->first_bin + i)) > bound)
            above += (double)distribution->bins[i];
    }
    return all > 0 ? above / all : 0;
}

double sb_shift_chance(SbErrorSample older, SbErrorSample newer)
{
    if (!older.errors || !newer.errors || older.runs == 0 || older.errors->absolute.bin_count == 0)
        return 1;
    const SbDistribution *was = &older.errors->absolute, *is = &newer.errors->absolute;
    /* A first run that lies far out makes every error large. But wherever it lies, the errors' deviation is at most
     * that of the runs themselves, and their root mean square is at least that. */
    bool scattered = !newer.from_first_run || is->deviation > hypot(was->mean, was->deviation) * MARGIN;
    if (!(is->max > MARGIN * was->max && scattered))
        return 1;
    unsigned old_runs = MIN(older.runs, MOST_RUNS), new_runs = MIN(newer.runs, MOST_RUNS);
    unsigned old_above = (old_runs + 9) / 10, new_above = (unsigned)(share_above(is, MARGIN * was->p90) * new_runs);
    unsigned above = old_above + new_above;
    return new_above ? gsl_cdf_hypergeometric_Q(new_above - 1, above, old_runs + new_runs - above, new_runs) : 1;
}
