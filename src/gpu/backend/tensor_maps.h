/* Tensor maps, as the driver encodes them. */
#pragma once

#include "gpu/backend/buffers.h"

/* Writes SB_TENSOR_MAP_SIZE bytes to `encoded`, which need not be aligned. The driver must have the call. */
CUresult sb_gpu_encode_map(const SbDriver *driver, const SbTensorMap *map, SbAddress address, void *encoded);
/* The same for an argument of a launch. */
bool sb_gpu_bind_map(SbGpu *gpu, const SbBuffers *buffers, const SbMapArgument *argument, void *encoded,
                     GError **error);
