/* How the conditions of two records differ. Each function adds SB_CHANGE_CONTEXT, and says whether it found any. */
#pragma once

#include "diff/changes.h"

/* The sources' contents, wherever they lie, and the compiler's options. */
bool sb_diff_sources(SbChanges *changes, const SbOrigin *old, const SbOrigin *new);
bool sb_diff_params(SbChanges *changes, const SbOrigin *old, const SbOrigin *new);
bool sb_diff_seed(SbChanges *changes, const SbOrigin *old, const SbOrigin *new);
/* The compiler, the driver and samebits. */
bool sb_diff_tools(SbChanges *changes, const SbOrigin *old, const SbOrigin *new);
/* The contents of the buffers that both have, and the outputs' sizes. Scratch space may come, go and grow. */
bool sb_diff_inputs(SbChanges *changes, const SbCellRecord *old, const SbCellRecord *new);
