/* Compares what two runs copied to the host, which is all that a record shows of their results. */
#pragma once

#include "program/trace/diverge/pairing.h"

/* Whether each run copied something to the host that the other did not. One may well have looked more often. */
bool sb_downloads_differ(const SbLog *const logs[2]);

typedef enum {
    SB_EXTRAS_HARMLESS, /* there are none; or both runs copied just the same to the host, and did so after them too */
    SB_EXTRAS_UNPROVEN, /* the host may have seen what they wrote */
    SB_EXTRAS_MATTER,
} SbExtrasEffect;

/* What the launches that only one run has did to its results. */
SbExtrasEffect sb_extras_effect(const SbPairing *pairing);
