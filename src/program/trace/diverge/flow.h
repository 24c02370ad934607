/* Follows data through a record, by the addresses that its launches and copies name. */
#pragma once

#include "program/trace/diverge/pairing.h"

typedef struct {
    uint64_t start, size;
} SbExtent;

/* From the pointer on, since a store of what was there already may be the first. */
SbExtent sb_written_extent(const SbReach *reach, const SbWrite *write);

/* Remembers which searches found nothing. It lives in `pool`, and borrows `pairing`. */
typedef struct SbPropagation SbPropagation;
SbPropagation *sb_propagation_new(SbPool *pool, const SbPairing *pairing);

/* Whether what a launch of the first log wrote differently reaches the host, or makes a chain of later launches differ.
 * Stale data does neither, or the program's results would depend on it. */
bool sb_propagates(SbPropagation *propagation, uint32_t event);

/* A launch that is suspect, or worse, and reads what this one wrote differently; or SB_NO_EVENT. */
uint32_t sb_differing_reader(const SbPairing *pairing, uint32_t event);

typedef struct {
    uint64_t digest; /* of the uploads and fills; 0 if there are none */
    uint32_t event;  /* that wrote the array's first byte; or SB_NO_EVENT */
} SbHostData;

/* What made the array at `reach` what it was before `event`. */
SbHostData sb_host_data(const SbLog *log, uint32_t event, const SbReach *reach);
/* Whether a launch before `event` wrote the same in both runs over a part of the first log's upload. If the upload
 * differs, it is then stale data in memory that an allocator has handed out again. */
bool sb_is_reused_upload(const SbPairing *pairing, uint32_t upload, uint32_t event);
