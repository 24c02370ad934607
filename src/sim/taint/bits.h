/* Which bits of a warp's registers are undefined, and how operations move them. */
#pragma once

#include "sim/device/checker.h"

/* The number of the read that first met some undefined bits; 0 for none. */
typedef uint32_t SbTaintOrigin;

typedef struct {
    SbLanes lanes; /* those with any undefined bit */
    SbTaintOrigin origin;
} SbTaint;

typedef struct {
    uint8_t *bits;   /* laid out like the register file */
    SbTaint *taints; /* by row */
    bool in_use;     /* by the warp that has the storage now */
} SbUndefinedRows;

void sb_bits_define(SbUndefinedRows *rows, SbRow row, bool wide, SbLanes lanes);
/* Makes all the bits of those lanes undefined. */
void sb_bits_taint(SbUndefinedRows *rows, SbRow row, bool wide, SbLanes lanes, SbTaintOrigin origin);
/* Call it after changing a row's bits. */
void sb_bits_changed(SbUndefinedRows *rows, SbRow row, bool wide, SbLanes lanes, SbTaintOrigin origin);
void sb_bits_compute(SbUndefinedRows *rows, const SbWarp *warp, const SbOp *op, SbLanes lanes);
/* See `on_exchange`. A lane that has no giver gets bits from `absent`. */
void sb_bits_exchange(SbUndefinedRows *rows, const SbOp *op, SbLanes lanes, const SbLanes *source_lanes,
                      SbTaintOrigin absent);
