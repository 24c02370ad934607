/* The YAML file that says which arrays `classify` is about to be sent. docs/python.md lists its keys. */
#pragma once

#include "model/job.h"

typedef struct {
    SbJob job; /* its cells have outputs and swept values, but no code, block or target; it requires no contract yet */
    const char *device;
} SbDescription;

/* The description lives in `pool`, and borrows `path`. */
bool sb_description_read(SbPool *pool, const char *path, SbDescription *description, GError **error);
