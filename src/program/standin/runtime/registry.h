/* The kernels and variables that nvcc's code registers under their host addresses. A binary's device code is loaded
 * when one of them is first used. */
#pragma once

#include "entry.h"

/* `kernel` is a kernel's host address, or a cudaKernel_t. */
int sb_runtime_find_kernel(const void *kernel, CUkernel *found);
/* Likewise, in the current context. */
int sb_runtime_find_function(const void *kernel, CUfunction *found);
/* The host address of a function of the current context; NULL if it has none. */
const void *sb_runtime_host_address(CUfunction function);
/* On the current device. */
int sb_runtime_find_variable(const void *symbol, CUdeviceptr *address, size_t *size);
