/* Finds the updates of memory that take several instructions, and the addresses that depend on loaded values. */
#pragma once

#include "ptx/idioms.h"

/* Sets `seeds_swap`, `accumulates` and `is_indirect`. It builds on what sb_find_polling has set. */
void sb_find_updates(SbIdiomTable *table, SbPtxFlows flows);
