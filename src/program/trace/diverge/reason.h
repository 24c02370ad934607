/* Why two launches of one kernel wrote differently, when no launch had made their inputs differ. */
#pragma once

#include "program/trace/diverge/pairing.h"

typedef struct {
    bool inputs_differed;
    bool read_other_inputs; /* so sure that it is not just memory which the launch overwrote */
    const char **sentences;
    size_t sentence_count;
} SbReason;

SbReason sb_reason(SbPool *pool, const SbPairing *pairing, uint32_t event);
