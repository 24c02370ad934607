/* Ties the names in a cell to the kernels and variables of its code. */
#pragma once

#include "experiment/compile/unit.h"

typedef struct {
    SbPool *pool;
    const SbDevice *device;
    GError **error;

    /* What cells share, made as it is needed. */
    SbPool *scratch;
    GHashTable *modules, *signatures, *excerpts;
} SbLinker;

/* What it adds to cells lives in `pool`. */
SbLinker sb_linker(SbPool *pool, const SbDevice *device);
void sb_linker_clear(SbLinker *linker);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SbLinker, sb_linker_clear)

/* The setup's launches, then the run's. */
static inline SbLaunch *sb_cell_launch(const SbCell *cell, size_t index)
{
    return index < cell->setup_count ? &cell->setup[index] : &cell->launches[index - cell->setup_count];
}

/* `cell->code` is one of the unit's images. If that is PTX, it becomes the excerpt that the cell launches. */
bool sb_link_cell(const SbLinker *linker, const SbUnit *unit, SbCell *cell);

/* For a unit whose `bad_template` is set. Returns false. */
bool sb_link_fail_template(const SbLinker *linker, const SbUnit *unit, SbLocation at);
