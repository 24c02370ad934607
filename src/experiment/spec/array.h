/* An array in a file: NumPy's .npy format, or raw little-endian elements. */
#pragma once

#include "base/error.h"
#include "base/types.h"

#define SB_NPY_MAGIC "\x93NUMPY"

enum { SB_MOST_ARRAY_RANK = 64 };

typedef struct {
    const char *path; /* borrowed */
    SbLocation at;    /* where the experiment names it */
    SbType type;
    uint64_t count, offset;
    bool big_endian, fortran_order;
    uint64_t shape[SB_MOST_ARRAY_RANK];
    size_t axis_count;
} SbArrayFile;

/* Reads only the header, and checks the file's size. `type` is the one that the experiment states, or NULL. */
bool sb_array_open(SbArrayFile *file, const char *path, const SbType *type, SbLocation at, GError **error);
/* Reads all `file->count` elements, in C order. */
bool sb_array_read(const SbArrayFile *file, void *elements, GError **error);
/* Writes a .npy file of one axis. */
bool sb_array_write(const char *path, SbType element, GBytes *data, GError **error);
