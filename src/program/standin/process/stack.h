/* Where in the program a call was made. */
#pragma once

#include "model/device_protocol.h"

/* The calling thread's stack, less the stand-in's own frames. The device knows it by the time this returns. */
SbHandle sb_standin_stack(void);
/* Likewise in a signal handler, from the instruction that was interrupted on. */
SbHandle sb_standin_interrupted_stack(void);
