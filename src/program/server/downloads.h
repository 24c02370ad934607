/* Undefined bytes that reach the host. What the host does with them is out of sight, so they count as its results. */
#pragma once

#include "program/server/state.h"

/* For bytes that a copy takes to the host, or that a kernel has written to memory which the host shares. */
void sb_check_download(SbProcess *process, const SbOperation *operation, SbRegion *region, uint64_t offset,
                       uint64_t size);

static inline bool sb_is_host_visible(const SbAllocation *allocation)
{
    return allocation && (allocation->kind == SB_MEMORY_PINNED || allocation->kind == SB_MEMORY_MANAGED);
}
