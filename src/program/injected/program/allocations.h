/* Follows what memory the program has, through every allocator of the driver's. */
#pragma once

#include "program/injected/call.h"
#include "program/injected/context.h"
#include "program/injected/program/ranges.h"

extern const SbHook sb_allocation_hooks[];

const SbRanges *sb_allocations(void);
/* Changes whenever the ranges do. */
uint64_t sb_allocations_version(void);
/* How often code was unloaded. Each time, a function's handle may come to mean another function. */
uint64_t sb_module_unload_count(void);
void sb_allocations_add_variable(const SbContext *context, uint64_t address, uint64_t size, const char *name);

/* Whether kernels of `context` can use the range as their own device's memory, or as host memory. */
bool sb_range_is_near(const SbRange *range, const SbContext *context);
/* Whether kernels may reach the memory of another of the process's contexts. */
bool sb_peers_enabled(void);

/* Asks the driver about an address that is in none of the ranges. If kernels of the current context can reach it, sets
 * `range` to what lies around it. */
bool sb_allocations_discover(uint64_t address, SbRange *range);
