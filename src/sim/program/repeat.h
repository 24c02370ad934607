/* Makes a program's launch again, from the same memory and under other schedules. The program's device is left as it
 * is. */
#pragma once

#include "model/result.h"
#include "sim/program/footprint.h"

/* The latest launch on a device whose policy kept the originals of what it wrote. */
typedef struct {
    const SbGrid *grid;
    const SbCode *code;
    const SbGridFootprint *footprint;
    uint64_t steps; /* that it took; each call adds those of its repeats */
} SbMadeLaunch;

/* Sets the runs and outputs of `series`, of which the program's own launch is the first, and adds the atomics that make
 * them differ to `findings`, with any defect that the other schedules show. False if the launch cannot be repeated. */
bool sb_repeat_launch(SbPool *pool, SbMadeLaunch *made, SbSeries *series, SbFindings *findings);
/* Adds the launch's races whose reads reach nothing to `notes`. */
void sb_find_harmless_races(SbPool *pool, SbMadeLaunch *made, SbFindings *notes);

bool sb_kernel_adds_floats(const SbDecodedKernel *kernel);
/* PTX may move a float as plain bits. Those are taken for one where a floating-point atomic could make them vary. */
SbType sb_type_moved_by(const SbOp *op, bool kernel_adds_floats);
