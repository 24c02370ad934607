/* The primary contexts, which the runtime starts when they are first needed. */
#pragma once

#include "entry.h"

/* Starts the device's primary context if it is not active. The runtime keeps the reference. */
int sb_runtime_primary_context(int device, CUcontext *context);
/* NULL if the thread has none. */
CUcontext sb_runtime_current_context(void);
