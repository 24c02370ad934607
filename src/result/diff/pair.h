/* One variant, before and after. */
#pragma once

#include "result/diff/changes.h"

typedef struct {
    const SbVariantResult *older, *newer;
    SbChanges *changes;
    size_t test_count;  /* of distributions, in the whole comparison */
    bool same_sources;  /* and options */
    bool names_devices; /* in messages */
} SbPair;

/* Its verdict is better, so that other bits and milder findings are a repair's doing. */
static inline bool sb_pair_improved(const SbPair *pair)
{
    /* To say nothing of the bits is better only than a failure. */
    if (pair->newer->verdict == SB_VERDICT_NO_DEFECT)
        return pair->older->cause_count > 0 && sb_cause_kind(pair->older->causes[0]) <= SB_KIND_DEFECT;
    return pair->newer->verdict > pair->older->verdict;
}

/* Verdicts, contracts and findings. */
void sb_diff_outcomes(const SbPair *pair);
/* The findings of an operation that is no longer listed, because it has none. */
void sb_diff_gone(SbChanges *changes, const SbVariantResult *older);
/* Coverage, bits and errors, of two results that have one device each. */
void sb_diff_cells(const SbPair *pair);
