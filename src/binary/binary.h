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

bool sb_is_elf(GBytes *file);
bool sb_is_fatbin(GBytes *file);

enum { SB_FATBIN_PTX = 1, SB_FATBIN_CUBIN = 2, SB_FATBIN_LTO_IR = 8 };

/* An image of a fatbin, not yet unpacked. It points into the fatbin. */
typedef struct {
    unsigned kind;
    unsigned arch; /* 90 for sm_90 and for sm_90a */
    const char *start;
} SbFatbinEntry;

typedef struct {
    SbFatbinEntry *items;
    size_t count;
} SbFatbinEntries;

/* Appends the images of a file that sb_is_fatbin accepts. False if it is truncated or damaged. */
bool sb_fatbin_list(SbPool *pool, GBytes *fatbin, SbFatbinEntries *entries);
/* A copy in `pool`, followed by a NUL as PTX must be. NULL if it is damaged. */
GBytes *sb_fatbin_unpack(SbPool *pool, const SbFatbinEntry *entry);
