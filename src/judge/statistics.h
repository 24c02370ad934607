/* What follows from the counts and histograms. No shape of distribution is assumed. */
#pragma once

#include "model/result.h"

void sb_statistics_complete(SbSeries *series);

/* With 95% confidence, the rate of something seen `seen` times in `trials` is below this (Clopper-Pearson). */
double sb_rate_bound(uint64_t seen, uint64_t trials);
