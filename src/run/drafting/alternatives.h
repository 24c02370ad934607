/* The guesses that differ from a given one in one respect. */
#pragma once

#include "experiment/draft/guess.h"

/* What is wrong with a guess decides which changes are allowed. */
typedef enum {
    SB_AIM_RUN,      /* it faults: any change, but for a block that the source states for the kernel */
    SB_AIM_SEPARATE, /* its threads do not tile the data: larger sizes and other shapes, but never less work or inputs
                        that collide less, which would also hide a real race */
    SB_AIM_COVER,    /* some lines do not run: any change to what was guessed */
    SB_AIM_NUMBERS,  /* its outputs hold NaN: other floats in the inputs */
} SbAim;

typedef struct {
    const SbGuess *guess; /* with the sizes of its buffers and shared memory as they were before any grew */
    const char *change;   /* "n: 1024" */
} SbAlternative;

typedef struct {
    SbAlternative *items;
    size_t count;
} SbAlternatives;

/* The smallest changes come first. They live in `pool`. */
SbAlternatives sb_alternatives(SbPool *pool, const SbGuess *guess, SbAim aim);
