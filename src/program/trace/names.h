/* Words for what the tracer names by numbers, or at great length. */
#pragma once

#include "program/trace/log.h"

/* A demangled name without its parameters and namespaces, and with as many template arguments as fit a table. */
const char *sb_short_name(SbPool *pool, const char *name);
/* "arg2"; "arg0@16" for the pointer at byte 16 of a struct; "node3.arg2" in a graph. */
const char *sb_pointer_name(SbPool *pool, SbPointerPlace place);
/* "grid 40x2, block 256", with the shared memory if there is any; "" for a graph. */
const char *sb_shape_text(SbPool *pool, SbLaunchShape shape);
