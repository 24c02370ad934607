/* The reads that raced in a run. A read often turns out to race only when the write comes, long after its value has
 * gone on its way. So what it reaches is found in a replay of the same schedule, in which these reads give tainted
 * values. */
#pragma once

#include "sim/race/check.h"

typedef struct SbRacingReads {
    GHashTable *reads;
    GPtrArray *ops;   /* by the index of a finding: the set of its reads' operations; NULL if it has none */
    GHashTable *firm; /* the findings that are races whatever a read reaches, by their index */
    bool overflowed;

    /* In a replay only. */
    GHashTable *suspects; /* the operations whose listed reads are tainted instead of checked */
    SbChecker taint;
    bool missed_some; /* a read of a suspect raced that was not listed. It is now */
} SbRacingReads;

/* Lives in `pool`. */
SbRacingReads *sb_racing_reads_new(SbPool *pool);
/* For each conflict that counts towards the finding. */
void sb_note_racing_read(SbRacingReads *reads, const SbRaceCheck *check, SbStamp earlier, size_t finding);
/* Takes the listed lanes out of the access, and taints what they load. */
void sb_divert_racing_reads(SbRacingReads *reads, SbAccess *access, SbTimeline block);
