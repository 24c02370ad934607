/* What changed between two results. `diff`, `--baseline` and a merged result's history all come from here. */
#pragma once

#include "result/diff/changes.h"

typedef struct {
    const char *name;
    SbChanges changes;
} SbVariantDiff;

typedef struct {
    SbVariantDiff *variants; /* the old result's, then those that only the new one has */
    size_t variant_count;
    size_t counts[SB_CHANGE_COUNT + 1]; /* variants, by their sb_most_severe_change */
} SbDiff;

SbDiff sb_diff(SbPool *pool, const SbResult *older, const SbResult *newer);

/* The same for one variant. `test_count` is the sum of sb_diff_test_count over all that is being compared. */
SbChanges sb_diff_variants(SbPool *pool, const SbVariantResult *older, const SbVariantResult *newer, size_t test_count);
size_t sb_diff_test_count(const SbVariantResult *variant);

/* For a terminal, but users' text is not yet made safe for one. The caller frees it. */
char *sb_diff_text(const SbDiff *diff, bool verbose);
