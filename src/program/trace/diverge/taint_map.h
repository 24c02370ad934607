/* The memory of one run that is known to differ from the other's, and the launch that began each difference. */
#pragma once

#include "program/trace/diverge/flow.h"

typedef struct {
    uint32_t event; /* SB_NO_EVENT for none */
    uint8_t side;
    bool is_weak; /* the difference is probably stale data */
} SbTaintSource;

#define SB_NO_SOURCE ((SbTaintSource){.event = SB_NO_EVENT})

typedef struct SbTaintMap SbTaintMap;

SbTaintMap *sb_taint_map_new(SbPool *pool);
/* Replaces what was known of the extent. SB_NO_SOURCE clears it. */
void sb_taint_map_set(SbTaintMap *map, SbExtent extent, SbTaintSource source);
/* The source of the lowest tainted byte in the extent, or SB_NO_SOURCE. */
SbTaintSource sb_taint_map_find(const SbTaintMap *map, SbExtent extent);
