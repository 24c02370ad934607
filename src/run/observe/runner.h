/* A backend with its state, on which jobs are run. */
#pragma once

#include "model/backend.h"

typedef struct {
    const SbBackend *backend;
    void *state;
    /* May be NULL. Called between batches, with the runs that the cell has had. */
    void (*progress)(void *context, const char *phase, uint32_t cell, uint64_t runs);
    void *context;
    /* Further states, each of which lets one more cell run at a time, on a thread of its own. */
    void **spare_states;
    size_t spare_count;
} SbRunner;
