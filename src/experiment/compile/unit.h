/* One distinct build, or one file of compiled code, which any number of cells share. */
#pragma once

#include "binary/binary.h"
#include "experiment/compile/source.h"
#include "experiment/compile/translate.h"
#include "model/job.h"

typedef struct SbUnit {
    SbRequest request;
    SbTranslation *translation; /* of CUDA source; sb_unit_build makes it unless it is there */

    /* sb_unit_build sets one of these three. */
    GError *error;     /* owned by the pool */
    SbFinding failure; /* its message is set if the compiler refused the source */
    SbImages images;

    const char **instances; /* the symbol of each of the request's templates; NULL where it is no kernel */
    int bad_template;       /* the one that the compiler refused, counted from 1; else 0 */
    SbSetting *sources;     /* the user's own files */
    size_t source_count;
    SbDeclarations declarations;

    struct SbUnit *debug; /* see sb_unit_add_debug */
    bool is_debug;
} SbUnit;

/* Chooses the compiler for a request whose build is set. `found` remembers the tools, and starts zeroed. */
bool sb_request_choose_tool(SbPool *pool, SbRequest *request, SbTool found[2], GError **error);

/* Sets `unit->debug` to the same request with debug information, and returns it; NULL if the unit has that itself.
 * Building it gives one image, which is only read for the layout of structs. */
SbUnit *sb_unit_add_debug(SbPool *pool, SbUnit *unit);

/* Takes the translation from the cache, if it is there. */
bool sb_unit_recall(SbPool *pool, SbUnit *unit);
void sb_unit_build(SbPool *pool, SbUnit *unit);
