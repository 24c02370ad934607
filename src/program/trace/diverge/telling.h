/* Says what the comparison of two processes found. */
#pragma once

#include "program/trace/diverge/agreement.h"
#include "program/trace/diverge/pairing.h"

typedef struct {
    SbPairing pairing;
    uint32_t difference; /* the first log's event at which they wrote differently; or SB_NO_EVENT */
    uint64_t agreed;     /* launches before it */
} SbParting;

bool sb_parts(const SbParting *parting);
/* Whether no launch is even in doubt. */
bool sb_all_same(const SbParting *parting);
SbAgreement sb_parting_tell(SbPool *pool, GString *text, const SbParting *parting);
