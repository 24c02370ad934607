// samebits' own kernels, as one module.
#include "gpu/backend/device/compare.cuh"
#include "gpu/backend/device/disturb.cuh"
#include "gpu/backend/device/fill.cuh"
#include "gpu/backend/device/hash.cuh"
#include "gpu/backend/device/reset.cuh"
