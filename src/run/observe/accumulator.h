/* Gathers how runs differ from one array, in the backend's memory, and reads it back as SbErrors. */
#pragma once

#include "model/totals.h"
#include "run/observe/snapshot.h"

/* Its memory is allocated when the first run is added, so that an output that never differs costs nothing. */
typedef struct {
    const SbObserver *observer;
    SbComparison comparison;
    bool maps_varying;
} SbAccumulator;

/* Borrows `want`; NULL asks for counts of values (see SbComparison). */
SbAccumulator sb_accumulator(const SbObserver *observer, const SbBuffer *buffer, SbTolerance tolerance,
                             const SbSnapshot *want);
void sb_accumulator_clear(SbAccumulator *accumulator);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SbAccumulator, sb_accumulator_clear)

/* `got` must stay as it is until sb_accumulator_flush. */
bool sb_accumulator_add(SbAccumulator *accumulator, SbAddress got, uint64_t run, GError **error);
bool sb_accumulator_flush(SbAccumulator *accumulator, GError **error);

/* Adds what the accumulator holds to `totals`, `times` over. */
bool sb_accumulator_read(SbAccumulator *accumulator, uint64_t times, SbTotals *totals, GError **error);
/* Leaves `*varying` NULL if no element varied. */
bool sb_accumulator_varying(const SbAccumulator *accumulator, SbVarying **varying, GError **error);

/* Adds one comparison of two snapshots to `totals`, `times` over. */
bool sb_compare_snapshots(const SbBuffer *buffer, SbTolerance tolerance, const SbSnapshot *got, const SbSnapshot *want,
                          uint64_t times, SbTotals *totals, GError **error);
