/* Simulates one kernel of handwritten or generated PTX, with no compiler and no experiment file. */
#pragma once

#include "model/finding.h"

typedef struct {
    const char *name;
    void *data; /* the initial bytes; an output's are replaced by the final ones */
    size_t size;
    bool output;
} LaunchBuffer;

/* The module's first kernel takes the buffers' addresses, in order, and nothing else. */
typedef struct {
    const char *ptx;
    unsigned blocks, threads;
    uint64_t seed;
    const LaunchBuffer *buffers;
    size_t buffer_count;
} PtxLaunch;

/* The findings live in `pool`. Fails the test if the simulator cannot load the module. */
SbFindings launch_simulated(SbPool *pool, const PtxLaunch *launch);
