/* A host function often tells the program's threads that its stream has come this far. The stand-in sees that where it
 * starts a thread, posts a semaphore or signals a condition variable, and counts it as a wait by the host. */
#pragma once

#include "model/device_protocol.h"

/* Names the host call that the calling thread runs from now on; 0 for none. */
void sb_cu_attribute_signals_to(SbHandle call);
