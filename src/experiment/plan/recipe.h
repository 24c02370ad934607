/* How a buffer's contents are made. */
#pragma once

#include "experiment/spec/array.h"
#include "experiment/spec/expr.h"

typedef struct SbRecipe {
    const SbExpr *init;      /* bound; or NULL */
    const SbArrayFile *file; /* or NULL */
    const char *key;         /* the same for the same contents, within a job */
    const SbArrayFile *expected;
} SbRecipe;

/* One element of an `init`, as bits of `type`. */
bool sb_recipe_element(const SbExpr *init, const SbInitScope *element, const char *buffer, SbType type, uint64_t *bits,
                       GError **error);
