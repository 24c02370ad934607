/* The NVTX ranges that the program has open. */
#pragma once

#include "tracer/log.h"

/* This thread's, as "outer > inner". A thread with none, such as PyTorch's for the backward pass, works for another, so
 * it gets those of the thread that last opened or closed one. 0 if there are none. */
SbTextId sb_nvtx_range(void);
