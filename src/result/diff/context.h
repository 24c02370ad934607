/* How the conditions of two results differ. Each function adds SB_CHANGE_CONTEXT; a result says whether it did. */
#pragma once

#include "result/diff/changes.h"

/* The sources' contents, wherever they lie, and the compiler's options. */
bool sb_diff_sources(SbChanges *changes, const SbOrigin *older, const SbOrigin *newer);
bool sb_diff_params(SbChanges *changes, const SbOrigin *older, const SbOrigin *newer);
void sb_diff_seed(SbChanges *changes, const SbOrigin *older, const SbOrigin *newer);
/* The compiler, the driver and samebits. */
void sb_diff_tools(SbChanges *changes, const SbOrigin *older, const SbOrigin *newer);
/* The contents of the buffers that both have, and the outputs' sizes. Scratch space may come, go and grow. */
bool sb_diff_inputs(SbChanges *changes, const SbCellResult *older, const SbCellResult *newer);
