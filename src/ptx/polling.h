/* Finds the reads by which a thread waits for another. The two users err in opposite directions: the race rules excuse
 * a flag only if a loop surely depends on it, and the rewriter keeps the order of blocks if they possibly wait. */
#pragma once

#include "ptx/idioms.h"

/* Sets `result_is_used`, `is_tested` and `polls`. Returns whether a block may wait for what another one writes. */
bool sb_find_polling(SbIdiomTable *table, SbPtxFlows flows);
