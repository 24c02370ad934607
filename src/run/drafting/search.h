/* Looks for a guess under which a kernel stays in bounds and runs its lines.
 *
 * It must not tune a real race away. So a race between a read and a write stays in every later guess, as does every
 * other defect but the two that a launch of the wrong shape typically causes: two writes to one place, and a read of
 * what no thread wrote. Those it tries to remove with more room, never with less work, and it remembers them. */
#pragma once

#include "run/drafting/attempt.h"

/* A defect or a fault that the chosen guess does not have. */
typedef struct {
    const char *finding;
    const char *change; /* of the guess that made the difference */
    bool before_change; /* the change removed it; otherwise the change caused it, and was not made */
    bool is_defect;
} SbAvoided;

typedef struct {
    SbAttempt *best;
    SbAvoided *avoided;
    size_t avoided_count;
    const char **dropped_blocks; /* each with its reason */
    size_t dropped_count;

    /* If the best has a defect: other guesses that ran the same lines, and the first of them that had none. */
    size_t others_tried;
    const char *clean_change;
    bool ran_out_of_time;
} SbSearch;

/* The result lives in `pool`. */
SbSearch sb_search(SbPool *pool, const SbTrialBudget *budget, const SbGuess *first);
