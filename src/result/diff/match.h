/* Which findings of two results are the same ones, though their lines have moved or been edited. */
#pragma once

#include "model/finding.h"

/* For each finding, whether the other result has it. */
typedef struct {
    const bool *older, *newer;
} SbMatches;

/* The matches live in `pool`. */
SbMatches sb_match_findings(SbPool *pool, const SbFindings *older, const SbFindings *newer);
