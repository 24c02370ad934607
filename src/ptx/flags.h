/* Tells the reads of flags from other volatile and atomic reads. It goes by data and control flow alone, so how the
 * source is laid out in lines and macros changes nothing. */
#pragma once

#include "ptx/idioms.h"

/* Sets `waits`, `acquires_if_set`, `learns_of_others`, `fetches` and `replaces`. It builds on what sb_find_polling has
 * set. */
void sb_find_flags(SbIdiomTable *table, SbPtxFlows flows);
