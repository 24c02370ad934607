/* How findings name threads, lines and data. The text lives as long as the device. */
#pragma once

#include "sim/device/grid.h"

/* The place of the operation, under the calls that the lane is in; for toolkit code, that of the user's call that led
 * there. */
const SbPlace *sb_place_of(const SbWarp *warp, unsigned lane, const SbOp *op);
const char *sb_thread_text(const SbGrid *grid, SbDim block, uint32_t thread);
const char *sb_region_name(const SbSimDevice *device, const SbRegion *region);
/* "total[3]", or "byte 12 of tile". */
const char *sb_element_name(const SbSimDevice *device, const SbRegion *region, int64_t offset);
SbSite sb_site_at(const SbSimDevice *device, const SbPlace *place, const char *role);
/* The same, with the host's frames that launched the grid. */
SbSite sb_site_in(const SbGrid *grid, const SbPlace *place, const char *role);
/* With the role "ACTION by thread … of block …". */
SbSite sb_site_of(const SbWarp *warp, unsigned lane, const SbOp *op, const char *action);
/* Ends the run with a fault whose one site is that. */
void sb_fault_at(const SbWarp *warp, unsigned lane, const SbOp *op, const char *action, SbFinding finding);
/* The same, since the lane has done what PTX leaves undefined. */
void sb_fault_undefined(const SbWarp *warp, unsigned lane, const SbOp *op, const char *message);
/* The same, since the simulator lacks what `subject` names. */
void sb_fault_unsupported(const SbWarp *warp, unsigned lane, const SbOp *op, const char *subject);
/* Reports a defect whose one site is the operation, the first time that the grid has it there. The run goes on. */
void sb_report_misuse(const SbWarp *warp, unsigned lane, const SbOp *op, SbFinding finding);
