/* Finds the source and the options that a captured kernel was compiled from. */
#pragma once

#include "experiment/capture/staged.h"

/* Gives each a recipe that compiles to the very instructions that the program has; or else its PTX, and the reason. A
 * recipe may borrow from the other captures, so they are freed together. */
void sb_find_sources(SbStagedCapture *const *captures, size_t count);
