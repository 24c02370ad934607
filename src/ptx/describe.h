/* What a PTX module offers, without reading its instructions' meaning. */
#pragma once

#include "ptx/ptx.h"

/* Reads `code->image`, and sets `target`, `kernels` and `variables`, in `pool`. Errors name `file` and its line. */
bool sb_ptx_describe(SbPool *pool, SbCode *code, const char *file, GError **error);
/* The same for code that has been parsed. */
bool sb_ptx_describe_module(SbPool *pool, SbCode *code, const SbPtxModule *module, GError **error);
