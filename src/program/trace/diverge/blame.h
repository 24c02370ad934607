/* Tells the launches that began a difference from those that only passed one on. */
#pragma once

#include "program/trace/diverge/taint_map.h"

typedef enum {
    SB_BLAME_NOBODY,    /* it wrote the same, or so it seems but for stale data */
    SB_BLAME_ITSELF,    /* its inputs were equal */
    SB_BLAME_PERHAPS,   /* no pointer of it leads straight to memory that differed, but it could reach some */
    SB_BLAME_HOST,      /* other arguments or uploads */
    SB_BLAME_UNDECIDED, /* only what it overwrote had differed, and a record does not show whether it read that */
    SB_BLAME_INPUT,     /* an earlier launch had made its input differ */
    SB_BLAME_COUNT,
} SbBlameKind;

typedef struct {
    SbBlameKind kind;
    SbTaintSource source; /* of the difference that it read, or could have */
} SbBlame;

/* By the first log's events; then one for the host, whose source is an extra launch if it got what that wrote. The
 * difference of `real`, which may be SB_NO_EVENT, is not taken for stale data. */
SbBlame *sb_blame(SbPool *pool, const SbPairing *pairing, uint32_t real);

/* SB_ROLE_NONE if there is no source. */
SbLaunchRole sb_source_role(const SbPairing *pairing, SbTaintSource source);
