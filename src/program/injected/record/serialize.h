/* Lets one stream of a context have work at a time. */
#pragma once

#include "program/injected/context.h"

/* Owns the gate, and waits for the context if another stream was the last to get work. Returns why the call that
 * follows cannot be watched, or NULL. `number` is set to the stream's, from 0 in the order of first use. */
const char *sb_serialize_stream(SbContext *context, CUstream stream, uint32_t *number);
/* The same for work whose stream is not known. */
void sb_serialize_all(SbContext *context);
