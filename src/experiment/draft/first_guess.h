/* Guesses arguments that stay inside their buffers for the usual shapes of kernel. */
#pragma once

#include "experiment/draft/guess.h"

/* From the kernel's code, its parameters' names and the host's launch of it. `kernels` are all those of the draft. */
SbGuess *sb_guess_new(SbPool *pool, const SbSketch *sketch, const SbSketches *kernels, const SbHostCode *host);
