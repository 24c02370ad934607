/* A cubin from NVRTC holds no PTX, though NVRTC had it. The stand-in keeps that PTX as the program fetches the cubin,
 * and leaves the cubin as it is, since the program may store it. */
#pragma once

#include <stddef.h>

/* Copies the PTX that the cubin was made from. The Python package calls it for Triton's cubins. */
void samebits_keep_ptx(const void *cubin, size_t size, const char *ptx);
/* NULL unless this process has kept that cubin's. The text lasts as long as the process. */
const char *sb_cu_nvrtc_ptx(const void *cubin, size_t size);
