/* The bytes of global memory that a grid touches, by the instruction and the call that touch them. */
#pragma once

#include "sim/device/checker.h"

/* The checker keeps each once, for as long as the device lives. */
typedef struct {
    const SbOp *op;
    const SbPlace *place;
    SbAccessKind kind;
} SbTouchSite;

/* What one site did to one region. */
typedef struct {
    const SbTouchSite *site;
    uint64_t address;       /* of the region, which the grid may have freed */
    bool early;             /* by threads of a dependent launch that had yet to wait */
    bool changes;           /* some write may have changed a byte */
    const uint64_t *bounds; /* offsets: the start and the end of each range, in order */
    size_t range_count;
} SbFootprintPart;

typedef struct SbGridFootprint SbGridFootprint;

/* For sb_device_attach. */
SbChecker sb_footprint_checker(SbSimDevice *device, size_t slot);
/* Without a race checker that sees every event, no access counts as early. */
void sb_footprint_follow_waits(SbChecker footprints, SbChecker races);

/* Of a grid that has ended; NULL if it never started. The caller frees it. */
SbGridFootprint *sb_footprint_take(SbChecker footprints, SbGrid *grid);
void sb_footprint_free(SbGridFootprint *footprint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SbGridFootprint, sb_footprint_free)
size_t sb_footprint_count(const SbGridFootprint *footprint);
const SbFootprintPart *sb_footprint_part(const SbGridFootprint *footprint, size_t index);
