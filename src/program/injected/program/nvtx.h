/* The NVTX ranges that the program has open. */
#pragma once

#include "program/injected/log.h"

/* As "outer > inner": the main thread's, and within them this thread's. Other threads mostly work for the main one,
 * as PyTorch's for the backward pass does. 0 if there are none. */
SbTextId sb_nvtx_range(void);
/* In the child, where the thread that held the lock may not exist. */
void sb_nvtx_after_fork(void);
