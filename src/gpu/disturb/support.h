/* The PTX that rewritten kernels call. */
#pragma once

#include "gpu/disturb/survey.h"

#define SB_CONTROL_SYMBOL "__samebits_control"

/* Declares the control block, and defines:
 *   __samebits_spin(key)               waits, or not, as the control block and the thread's place say
 *   __samebits_sleep(key)              the same, but the other lanes of the warp go ahead meanwhile
 *   (id) __samebits_shuffle(id, count) permutes block ids
 *   __samebits_poison(address, size)   all threads of a block together fill that shared memory */
void sb_support_append(GString *text, const SbSurvey *survey);
