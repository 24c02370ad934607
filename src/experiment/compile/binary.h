/* Code that came compiled: a cubin, or a fatbin of cubins and PTX. */
#pragma once

#include "base/error.h"
#include "base/pool.h"
#include "model/code.h"

typedef struct {
    SbCode *items;
    size_t count;
} SbImages;

/* Appends each image, in `pool`. A cubin comes described; PTX has only its `image`. Errors start with `at`. */
bool sb_binary_read(SbPool *pool, GBytes *file, const char *path, SbLocation at, SbImages *images, GError **error);

/* Sets `target`, `kernels` and `variables` from `code->image`. False if it is not a whole cubin. */
bool sb_cubin_describe(SbPool *pool, SbCode *code);
