/* An executable or a shared library of the program. */
#pragma once

#include <stdint.h>

#include "program/symbols/calls.h"

typedef struct SbHostObject SbHostObject;

/* A file that cannot be read gives an object that knows nothing. */
SbHostObject *sb_host_object_open(const char *path);
void sb_host_object_close(SbHostObject *object);

/* At least one call, from the debug information or else the symbol table. They live as long as the object. */
SbHostCalls sb_host_object_calls(SbHostObject *object, uint64_t address);
