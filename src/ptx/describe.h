/* What a PTX module offers, without reading its instructions' meaning. */
#pragma once

#include "base/error.h"
#include "base/pool.h"
#include "model/code.h"

/* Reads `code->image`, and sets `target`, `kernels` and `variables`, in `pool`. Errors name `file` and its line. */
bool sb_ptx_describe(SbPool *pool, SbCode *code, const char *file, GError **error);
