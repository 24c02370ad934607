/* Checks each access against what its cells remember, and updates them. */
#pragma once

#include "sim/race/check.h"

/* For global and shared memory. */
void sb_check_access(SbRaces *races, const SbAccess *access);
/* As the hook on_tile_load: false unless the rows' writes happen before every lane of the warp. */
bool sb_check_tile_load(SbRaces *races, const SbAccess *rows);
void sb_check_spans(SbRaces *races, const SbSpanAccess *spans);

static inline bool sb_is_race_checked(const SbRegion *region)
{
    return (region->space == SB_SPACE_GLOBAL || region->block) && !region->assumed_read_only;
}
