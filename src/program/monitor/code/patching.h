/* Puts the callbacks of device/patches.cu into the program's modules, and takes them out again. Either takes about a
 * millisecond, and needs the context's kernels to have ended. */
#pragma once

#include "program/monitor/code/kernels.h"

typedef enum { SB_PATCH_NOTHING, SB_PATCH_FOOTPRINT, SB_PATCH_EVERYTHING } SbPatchSet;

/* False if it cannot be done; a problem has then been logged. */
bool sb_patch(SbContext *context, SbLoadedModule *module, SbPatchSet set);
/* From now on the module's SB_PATCH_FOOTPRINT also has a callback at each block's start, which few launches need. */
bool sb_patch_entries(SbContext *context, SbLoadedModule *module);
/* Before any kernel runs unchecked. A graph that was made from plain code also fails if it finds that patched. */
void sb_unpatch_all(void);
/* Whether this library has callbacks for bulk copies, as those from CUDA 13 on do. */
bool sb_patches_see_bulk_copies(void);
