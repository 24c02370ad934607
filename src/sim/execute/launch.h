/* Puts work on a device. */
#pragma once

#include "sim/execute/schedule.h"

typedef struct {
    const SbModule *module;
    const SbDecodedKernel *decoded; /* of the module's image */
    const SbLaunch *launch; /* its name and shape, with at least one block; borrowed until the device synchronises */
    const void *params;     /* copied */
    size_t params_size;
    SbGrid *const *predecessors; /* all of their accesses happen before the grid's; any other grid may run beside it */
    size_t predecessor_count;
    SbGrid
        *prerequisite; /* in place of those, for a programmatic dependent launch: a queued grid with no dependent yet */
    uint32_t registers;      /* of a thread, which limit how many blocks are resident; 0 if not known */
    const SbCaller *callers; /* the host's frames, which end the stack of each site; they outlive the device */
    size_t caller_count;
    bool *executed; /* if set, it gets a mark for each operation that runs and does more than compute */
} SbGridRequest;

/* Queues a grid, for sb_device_run. It is valid until the device synchronises. */
SbGrid *sb_device_launch(SbSimDevice *device, const SbGridRequest *request);
/* Runs what is queued, and orders every grid so far before every grid to come. A device with queued grids may not be
 * freed before this. */
void sb_device_synchronize(SbSimDevice *device);
