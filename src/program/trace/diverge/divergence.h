/* Where the records of two runs of one command first part, and why. */
#pragma once

#include <regex.h>

#include "program/trace/diverge/agreement.h"
#include "program/trace/family.h"

typedef struct {
    SbAgreement agreement;
    const char *text; /* lines for people, which may hold any text of the program's */
} SbDivergence;

/* Kernels that match `ignored`, which may be NULL, are left out. */
SbDivergence sb_divergence(SbPool *pool, const SbFamily *first, const SbFamily *second, const regex_t *ignored);
