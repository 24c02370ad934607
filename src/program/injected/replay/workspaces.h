/* Watches whether the program reads what the latest replay found to vary.
 *
 * The tracer does not see what a kernel reads, which may be anything. So memory counts as unread only if it is freed or
 * overwritten, or the process ends, before the next launch and before any call that could fetch it. */
#pragma once

#include "program/injected/call.h"
#include "program/injected/log.h"

extern const SbHook sb_workspace_hooks[];

/* For each stretch of memory that the launch changed. `frame`, in the log, is kept up to date; NULL if it did not vary.
 */
void sb_workspaces_watch(uint64_t start, uint64_t end, SbWorkspaceFrame *frame);
/* The program has freed or overwritten these bytes. */
void sb_workspaces_discard(uint64_t start, uint64_t size);
