/* Device code that belongs to no context. Each context that uses a library gets a module of it, with its own variables.
 */
#pragma once

#include "program/standin/driver/module.h"

/* `handle` is a CUfunction, or a CUkernel that is then loaded into `context`, or the current one if that is NULL. */
CUresult sb_cu_function_find(const void *handle, SbCuContext *context, SbCuFunction **function);
// NOLINTBEGIN(bugprone-macro-parentheses)
#define ENTER_FUNCTION(function, handle) \
    ENTER();                             \
    SbCuFunction *function;              \
    TRY(sb_cu_function_find(handle, NULL, &(function)))
// NOLINTEND(bugprone-macro-parentheses)
