/* Where the records of two runs of one command first diverge, and why. */
#pragma once

#include <regex.h>

#include "program/trace/diverge/agreement.h"
#include "program/trace/log_set.h"

typedef struct {
    SbAgreement agreement;
    const char *text; /* lines for people, which may hold any text of the program's */
} SbDivergence;

/* Kernels that match `ignored`, which may be NULL, are left out. */
SbDivergence sb_divergence(SbPool *pool, const SbLogSet *first, const SbLogSet *second, const regex_t *ignored);
