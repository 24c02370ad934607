/* Copies of a coarse map's wide spans, kept in scratch memory from one snapshot to the next. Little of a large
 * program's memory changes between two launches, so few need copying again. */
#pragma once

#include "program/injected/replay/memory_map.h"

/* Resets the scratch memory, and sets `kept` for the own spans that are not pointed to, by their hashes. The copies
 * that this needs are queued. False if there was no room. */
bool sb_mirror_renew(SbMemoryMap *map, SbKeptSpan *kept);
/* In bytes. */
uint64_t sb_mirror_size(const SbContext *context);
/* The next reset of the scratch memory frees it. This must follow if the queued copies were not made. */
void sb_mirror_drop(SbContext *context);
