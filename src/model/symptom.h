/* What was seen to make an output vary, with no conclusion drawn. The judge turns each symptom into a finding and gives
 * it a cause, so symptoms are not stored. */
#pragma once

#include "model/finding.h"

typedef enum {
    SB_SYMPTOM_HOLDS_POISON,          /* elements of the output still held their poison */
    SB_SYMPTOM_FOLLOWS_POISON,        /* the output changed with the poison in a buffer */
    SB_SYMPTOM_FOLLOWS_GUARD_ZONE,    /* with the poison around a buffer */
    SB_SYMPTOM_FOLLOWS_SHARED_POISON, /* with the poison in shared memory */
    SB_SYMPTOM_FOLLOWS_TIMING,        /* in disturbed runs */
    SB_SYMPTOM_VARIES_IN_REPLAY,      /* between runs of a program's launch from the same memory */
    SB_SYMPTOM_HAS_FLOAT_ATOMICS,     /* the machine code has them, whether or not anything varied */
    SB_SYMPTOM_IS_TUNED,              /* the program timed several configurations of the kernel */
    SB_SYMPTOM_SIZE_FOLLOWS_BLOCK,    /* so the output could not be compared between some cells */
    SB_SYMPTOM_LOSES_INPUTS,        /* elements of an input changed the outputs of another cell, and not of this one */
    SB_SYMPTOM_REFERENCE_USES_MORE, /* the same, with the reference as the other */
    SB_SYMPTOM_COUNT,
} SbSymptomKind;

typedef struct {
    SbSymptomKind kind;
    const char *subject, *message, *evidence; /* as in a finding */
    SbSite *sites;
    size_t site_count;
    uint32_t cell, other_cell;
    uint32_t output; /* for a replay: its index in the cell's plain runs */
    /* For timing. */
    bool code_known; /* there was PTX to analyse */
    bool sees_order; /* it has a legal way to learn which thread came first: an atomic, a poll, a clock */
} SbSymptom;
