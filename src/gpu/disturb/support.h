/* The PTX that rewritten kernels run besides their own. */
#pragma once

#include "gpu/disturb/survey.h"

#define SB_CONTROL_SYMBOL "__samebits_control"

/* Each takes its operands in 32-bit registers, which its user declares: `key` is %samebits_key. */
typedef enum {
    SB_ROUTINE_SPIN,    /* (key) waits, or not, as the control block and the thread's place say */
    SB_ROUTINE_SLEEP,   /* (key) the same, but the other lanes of the warp go ahead meanwhile */
    SB_ROUTINE_SHUFFLE, /* (id, count) replaces a block's id by its place in a permutation */
    SB_ROUTINE_POISON,  /* (address, size) all threads of a block together fill that shared memory */
    SB_ROUTINE_COUNT,
} SbSupportRoutine;

/* For the head of the module: declares the control block, and defines the routines that are called. */
void sb_support_append(GString *text, const SbSurvey *survey);
/* For a function's body: statements that run the routine. */
void sb_support_append_use(GString *text, const SbSurvey *survey, SbSupportRoutine routine);
