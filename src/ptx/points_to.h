/* Which variable an instruction's address derives from. Shared variables lie next to each other, so only this
 * tells an overrun of one from an access to the next. */
#pragma once

#include "ptx/flow.h"

/* Maps each instruction whose first address can derive from only one variable to that variable, and others to
 * NULL. The caller frees the table. */
GHashTable *sb_find_targets(SbPtxFlows flows);
