// The tracer's own kernels, as one module.
#include "program/injected/device/note.cuh"
#include "program/injected/device/spans.cuh"
