/* The tolerance of one output: the user's, or one derived from the type, the sizes and the values. */
#pragma once

#include "run/observe/snapshot.h"

/* `want` is the reference, or else the first run. Only the size of its values is used, never a spread. */
bool sb_tolerance_choose(const SbCell *cell, const SbBuffer *output, const SbSnapshot *want, SbUsedTolerance *chosen,
                         GError **error);
