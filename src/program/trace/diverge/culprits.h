/* Lists, by kernel, the launches that had equal inputs and gave different outputs. */
#pragma once

#include "program/trace/diverge/blame.h"

/* Adds nothing if `first`, which has been described, is the only one. */
void sb_culprits_describe(SbPool *pool, GString *text, const SbPairing *pairing, const SbBlame *blames, uint32_t first);
