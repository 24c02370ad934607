/* The compilers on this machine. */
#pragma once

#include "base/pool.h"

typedef struct {
    const char *path, *version; /* both NULL if it cannot be used */
    const char *problem;        /* then why, and how to get it */
} SbTool;

SbTool sb_toolkit_nvcc(SbPool *pool);
SbTool sb_toolkit_nvrtc(SbPool *pool);
