/* The compilers on this machine. */
#pragma once

#include "base/pool.h"

typedef struct {
    const char *path, *version; /* both NULL if it cannot be used */
    const char *problem;        /* then why, and how to get it */
    const char *shortfall;      /* what a tool that was found still lacks; NULL if nothing */
} SbTool;

SbTool sb_toolkit_nvcc(SbPool *pool);
SbTool sb_toolkit_nvrtc(SbPool *pool);

/* Whether options or variables in `text` tell nvcc which host compiler to use. */
bool sb_toolkit_names_host_compiler(const char *text);

/* The variables of our environment that nvcc or the host compiler acts on, as one text. The caller frees it. */
char *sb_toolkit_environment(void);

/* Our environment, as `nvcc` needs it. The caller frees it. */
GStrv sb_toolkit_activate(const char *nvcc);
