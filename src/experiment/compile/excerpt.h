/* The part of a module that some of its kernels need. A real file holds dozens of kernels, and a driver would compile
 * them all for each cell; nor should a change to one of them count as a change to the others. */
#pragma once

#include "ptx/ptx.h"

/* A copy of `code`, in `pool`, in which the other kernels are empty. Lines keep their numbers. Its digest covers what
 * `kernels` execute, and no name, path or line. `module` is `code`, parsed. */
const SbCode *sb_excerpt(SbPool *pool, const SbCode *code, const SbPtxModule *module,
                         const SbPtxFunction *const *kernels, size_t count);
