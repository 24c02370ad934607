/* Device memory that the tracer borrows. It is kept from one launch to the next, but given back before the program
 * could miss it. All of these need the context to be current. */
#pragma once

#include "program/injected/context.h"

/* Aligned to 256 bytes, and valid until the next sb_scratch_reset. 0 if the device has no room. */
CUdeviceptr sb_scratch_take(SbContext *context, uint64_t size);
void sb_scratch_reset(SbContext *context);
/* Makes what is in use now outlast resets, or ends that. */
void sb_scratch_keep(SbContext *context, bool keep);

/* The program is about to allocate `size` bytes. */
void sb_scratch_make_room(SbContext *context, uint64_t size);
void sb_scratch_release(SbContext *context);
bool sb_scratch_holds(const SbContext *context, uint64_t address);
uint64_t sb_scratch_held(const SbContext *context);
/* How much more could be taken. */
uint64_t sb_scratch_room(const SbContext *context);
