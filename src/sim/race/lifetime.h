/* A block's shared memory exists only while the block runs. So an access by another block has to follow its start, and
 * that and every asynchronous access have to be over before its last thread exits. Only the order in time matters, so a
 * relaxed barrier is enough. */
#pragma once

#include "sim/race/check.h"

/* For a block's `visitors`: the latest stamp of each site and agent that the block has to outlive. */
GTree *sb_visitors_new(void);
/* Before an access to shared memory is checked. */
void sb_note_visit(const SbRaceCheck *check);
/* When the block ends. It forgets the visitors. */
void sb_check_exit(SbRaces *races, const SbBlock *block);
