/* Which bits of a warp's registers are undefined, and how operations move them. */
#pragma once

#include "sim/machine/observer.h"

/* The number of the read that first met some undefined bits; 0 for none. */
typedef uint32_t SbOrigin;

typedef struct {
    SbLanes lanes; /* those with any undefined bit */
    SbOrigin origin;
} SbDoubt;

typedef struct {
    uint8_t *bits;   /* laid out like the register file */
    SbDoubt *doubts; /* by row */
    bool in_use;     /* by the warp that has the storage now */
} SbUndefinedRows;

void sb_bits_define(SbUndefinedRows *rows, SbRow row, bool wide, SbLanes lanes);
/* Call it after changing a row's bits. */
void sb_bits_changed(SbUndefinedRows *rows, SbRow row, bool wide, SbLanes lanes, SbOrigin origin);
void sb_bits_compute(SbUndefinedRows *rows, const SbWarp *warp, const SbOp *op, SbLanes lanes);
/* See `on_exchange`. A lane that has no giver gets bits from `orphan`. */
void sb_bits_exchange(SbUndefinedRows *rows, const SbOp *op, SbLanes lanes, const SbLanes *givers, SbOrigin orphan);
