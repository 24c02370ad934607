/* Keeps what a launch starts from, for `check --capture`. */
#pragma once

#include "program/server/state.h"

typedef struct {
    SbPool *pool;
    SbCapturedLaunch captured;
    bool was_suspended; /* so that the host and other operations went on beside it */
} SbLaunchSnapshot;

/* For a module that has just been loaded. */
void sb_snapshot_note_module(const SbProcess *process, SbProgramModule *module);
/* Before the launch runs. Copies the memory that its parameters and its module's variables could lead it to. The caller
 * frees the result, which borrows `launch`. */
SbLaunchSnapshot *sb_snapshot_new(SbProcess *process, const SbOperation *operation, const SbLaunch *launch);
void sb_snapshot_free(SbLaunchSnapshot *snapshot);
/* Lists the region, without its contents, unless it is listed. Valid until the next call. */
SbCapturedMemory *sb_snapshot_memory(SbLaunchSnapshot *snapshot, const SbRegion *region);

/* The region that holds the address, or ends at it; else NULL. */
SbRegion *sb_region_pointed_to(const SbProcess *process, uint64_t address);
/* Whether the 64 bits are the address of a function that the kernel could call. */
bool sb_is_callable(const SbDecodedKernel *kernel, uint64_t word);
