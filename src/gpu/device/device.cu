// samebits' own kernels, as one module.
#include "gpu/device/compare.cuh"
#include "gpu/device/disturb.cuh"
#include "gpu/device/hash.cuh"
#include "gpu/device/turnover.cuh"
