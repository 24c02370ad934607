/* One run of a guess on the simulator, made from the very text that the draft would print. */
#pragma once

#include "experiment/draft/draft.h"
#include "model/coverage.h"

typedef struct {
    const SbDraftExperiment *draft;
    double deadline; /* on SB_TRIAL_CLOCK */
} SbTrialBudget;

/* Processor time gives a busy machine the same draft as an idle one, and leaves out the compiler's processes. */
#define SB_TRIAL_CLOCK CLOCK_PROCESS_CPUTIME_ID

/* From the worst to the best. */
typedef enum {
    SB_ATTEMPT_IMPOSSIBLE, /* no other guess would help: a compile error, or what the simulator lacks */
    SB_ATTEMPT_REFUSED,    /* the experiment is not valid with these values */
    SB_ATTEMPT_STOPPED,    /* by a fault, or by a limit of the trial */
    SB_ATTEMPT_ENDED,      /* or was abandoned after a defect */
} SbAttemptEnd;

typedef struct {
    const char *name;
    bool was_written;
    const void *data; /* NULL if the buffer is no output */
    SbType type;
    uint64_t count;
} SbAttemptOutput;

typedef struct {
    SbPool *pool;
    const SbGuess *guess; /* with the sizes that it grew to */
    SbAttemptEnd end;
    const char *problem; /* unless it ended */
    SbFindings defects;
    SbRunCoverage coverage;
    size_t missed_lines;
    uint64_t blocks, steps;
    SbAttemptOutput *outputs; /* by buffer, if it ran to its end */
    size_t output_count;
    bool has_nan;
} SbAttempt;

/* Runs the guess in its likeliest block. With `grows`, it runs again with larger buffers and shared memory for as long
 * as the kernel goes past their ends, up to a limit. The result borrows the guess's texts. */
SbAttempt *sb_attempt(const SbTrialBudget *budget, const SbGuess *guess, bool grows);
void sb_attempt_free(SbAttempt *attempt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SbAttempt, sb_attempt_free)

bool sb_trial_is_over(const SbTrialBudget *budget);
/* Compiles every variant and block of the draft into the cache at once, which is far cheaper than one by one. */
void sb_attempt_prepare(const SbDraftExperiment *draft);

/* Whether outputs of one size differ by no more than rounding could explain. */
bool sb_attempts_agree(const SbAttempt *a, const SbAttempt *b);
/* "data-race at sum.cu:8 and sum.cu:10 (unordered write and read of ...)" */
const char *sb_attempt_finding_text(SbPool *pool, const SbFinding *finding);
