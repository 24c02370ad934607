/* Places in the user's source: a line, and the calls that lead to it. */
#pragma once

#include "base/demangle.h"
#include "ptx/ptx.h"

/* A table holds each once, so their addresses can be compared. */
typedef struct SbPlace {
    SbLocation at;
    const char *symbol;           /* of the function that the line is in; may be NULL */
    const struct SbPlace *caller; /* the next one outwards that is not in the toolkit; or NULL */
} SbPlace;

typedef struct SbPlaces SbPlaces;

/* Lives in `pool`, as its places do. */
SbPlaces *sb_places_new(SbPool *pool);
/* Borrows the texts. */
const SbPlace *sb_place(SbPlaces *places, SbLocation at, const char *symbol, const SbPlace *caller);
/* The instruction's line, with the calls that were inlined. `in_toolkit` tells whether it has no line of the user's. */
const SbPlace *sb_instruction_place(SbPlaces *places, const SbPtxModule *module, const SbPtxFunction *function,
                                    size_t instruction, bool *in_toolkit);
/* `place` as reached through `call`, which may be NULL. */
const SbPlace *sb_place_under(SbPlaces *places, const SbPlace *place, const SbPlace *call);
