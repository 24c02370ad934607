/* Ties the names in a cell to the kernels and variables of its code. */
#pragma once

#include "compile/unit.h"

typedef struct {
    SbPool *pool;
    const SbDevice *device;
    GHashTable *signatures; /* of SbKernel, which cells share; filled as they are needed */
    GError **error;
} SbLinker;

/* `cell->code` is one of the unit's images. */
bool sb_link_cell(const SbLinker *linker, const SbUnit *unit, SbCell *cell);

/* For a unit whose `bad_template` is set. Returns false. */
bool sb_link_fail_template(const SbLinker *linker, const SbUnit *unit, SbLocation at);
