/* An object file's DWARF, through libdw. */
#pragma once

#include <libelf.h>
#include <stdint.h>

#include "base/pool.h"
#include "program/symbols/calls.h"

typedef struct SbDebugInfo SbDebugInfo;

/* Lives in `pool`, as do its answers, and borrows `elf` until then. NULL if the file has none. */
SbDebugInfo *sb_debug_info_open(SbPool *pool, Elf *elf);
/* None if no function is described at the address. */
SbHostCalls sb_debug_info_calls(SbDebugInfo *info, uint64_t address);
