/* The tolerance of a floating-point output for which none is stated. docs/verdicts.md explains the formula.
 * The tracer is built with this too, so it uses no GLib. */
#pragma once

#include "model/tally.h"

/* A magnitude from here up is taken for a mask, such as -FLT_MAX, and says nothing of the size of the values. */
#define SB_SENTINEL 0x1p100

/* Sizes and magnitudes only: the spread that was observed must never widen the tolerance. */
typedef struct {
    SbType type;
    double output_count;
    double input_counts[2]; /* of the two largest inputs, the larger first; 0 where there is none */
    bool inputs_unknown;    /* then nothing is known but the output */
    double busiest;         /* the most inputs that an index may scatter to one output; 0 if it is not known */
    double repeat;          /* the most times that one launch is made; at least 1 */
    double input_rms;       /* the root mean square of the largest floating-point input; 0 if it is not known */
    const uint64_t *bins;   /* the SB_BIN_COUNT absolute bins of the wanted output's values */
    double most;            /* its largest magnitude */
} SbToleranceFacts;

typedef struct {
    SbTolerance tolerance;
    char basis[104]; /* how it was derived, in words */
} SbDerivedTolerance;

SbDerivedTolerance sb_tolerance_derive(SbToleranceFacts facts);
