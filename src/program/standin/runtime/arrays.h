/* CUDA arrays, and the formats of their elements. */
#pragma once

#include "entry.h"

int sb_runtime_format(const struct cudaChannelFormatDesc *channels, CUarray_format *format, unsigned *count);
/* Of the kind "none" for a format that the stand-in lacks. */
struct cudaChannelFormatDesc sb_runtime_channels(CUarray_format format, unsigned count);
/* Both in bytes. */
int sb_runtime_array_sizes(CUarray array, size_t *element, size_t *row);
