/* Builds that differ only in the templates that they name are a family. Parsing a real file takes far longer than one
 * more instance does, so a family shares runs of the compiler. */
#pragma once

#include "experiment/compile/unit.h"

/* Gives a `translation` to each unit with templates that the cache has, or that compiles together with others.
 * The rest are left to compile alone, which also tells whose mistake it was. */
void sb_families_translate(SbPool *pool, SbUnit *const *units, size_t count);
