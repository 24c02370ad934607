/* A kernel with its shape and its arguments. */
#pragma once

#include "program/standin/driver/library.h"

typedef struct {
    CUfunction function;
    SbLaunchRequest shape; /* as the program gave it */
    char *params;          /* owned */
    size_t params_size;
} SbCuLaunch;

/* Sets the shape. */
CUresult sb_cu_launch_configure(SbCuLaunch *launch, const CUlaunchConfig *config);
CUresult sb_cu_launch_set_attribute(SbCuLaunch *launch, CUlaunchAttributeID id, const CUlaunchAttributeValue *value);
/* Sets the function, and copies the arguments. */
CUresult sb_cu_launch_bind(SbCuLaunch *launch, const SbCuFunction *function, void **arguments, void **extra);

/* The launch's cluster or else the kernel's own; zeros for none. */
CUresult sb_cu_launch_cluster(const SbCuLaunch *launch, const SbCuFunction *function, uint32_t cluster[3]);
/* A launch that CUDA would refuse is reported to the device. */
CUresult sb_cu_launch_check(const SbCuLaunch *launch, SbCuPlace place);
CUresult sb_cu_launch_run(const SbCuLaunch *launch, SbCuPlace place);
