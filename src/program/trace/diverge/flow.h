/* Follows data through a record, by the addresses that its launches and copies name. */
#pragma once

#include "program/trace/diverge/pairing.h"

/* Remembers which searches found nothing. It lives in `pool`, and borrows `pairing`. */
typedef struct SbPropagation SbPropagation;
SbPropagation *sb_propagation_new(SbPool *pool, const SbPairing *pairing);

/* Whether what a launch of the first log wrote differently reaches the host, or makes a chain of later launches differ.
 * Stale data does neither, or the program's results would depend on it. */
bool sb_propagates(SbPropagation *propagation, uint32_t event);

/* Whether a launch that is suspect, or worse, reads what this one wrote differently. */
bool sb_feeds_a_difference(const SbPairing *pairing, uint32_t event);

/* A digest of the uploads and fills that made the array at `reach` what it was before `event`; 0 if none did. */
uint64_t sb_host_data(const SbLog *log, uint32_t event, const SbReach *reach);

/* Whether each run copied something to the host that the other did not. One may well have looked more often. */
bool sb_downloads_differ(const SbLog *const logs[2]);
