/* Where in the program a call was made. */
#pragma once

#include "model/device_protocol.h"

/* The calling thread's stack, less the stand-in's own frames. The device knows it by the time this returns. */
SbHandle sb_standin_stack(void);
