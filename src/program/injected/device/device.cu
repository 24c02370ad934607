// The tracer's own kernels, as one module.
#include "program/injected/device/spans.cuh"
#include "program/injected/device/summary.cuh"
