/* What a result keeps of an output's first run, so that results of different devices can be compared later: all of a
 * small output, else evenly spaced stretches from its start to its end. It is stored as base64, and sorted first if the
 * output's order is free. Which elements are taken is part of the stored format. */
#pragma once

#include "model/result.h"

enum { SB_LARGEST_SAMPLE = 16 * 1024 }; /* bytes */

typedef struct {
    uint64_t count;             /* elements of the output */
    uint64_t stretches, length; /* `length` in elements */
} SbSampling;

SbSampling sb_sampling(SbType type, uint64_t count);
/* Where in the output the sample's element at `position` lies. */
uint64_t sb_sample_index(SbSampling sampling, uint64_t position);

/* The sample of `output`, whichever cell of `variant` holds it; NULL if none does. */
const char *sb_sample_find(const SbVariantResult *variant, const SbOutputResult *output);
/* Keeps one sample for each digest, and only of the cells' leading series. */
void sb_samples_compact(SbVariantResult *variant);
