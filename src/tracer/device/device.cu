// The tracer's own kernels, as one module.
#include "tracer/device/note.cuh"
#include "tracer/device/spans.cuh"
