/* The constant block through which one rewritten module gives every kind of disturbed run, and an undisturbed one. */
#pragma once

#include "gpu/disturb/survey.h"

/* support.c names these by offset. */
typedef struct {
    uint32_t group_shift; /* threads whose ids differ only in this many low bits pause together */
    uint32_t skip_mask;   /* a group pauses at an instruction if these bits of its hash are zero */
    uint32_t cycles_mask; /* for up to this many clock cycles */
    uint32_t visit_mask;  /* and only on visits for which these bits of a hash of the clock are zero */
    uint32_t shared_poison;
    uint32_t multiplier, addend; /* of block ids, modulo the grid */
    uint32_t unused;
    uint32_t keys[SB_MOST_SITES]; /* 0 for a site that is not delayed */
} SbControl;

typedef enum {
    SB_DISTURB_DELAYS = 1,
    SB_DISTURB_SHUFFLE = 2,
    SB_DISTURB_SHARED = 4,
    SB_DISTURB_STRESS = 8,
    SB_DISTURB_ALL = 15,
} SbDisturbKind;

typedef struct {
    uint64_t seed;
    uint64_t run;         /* decides the style: who pauses together, for how long, and which kinds join in */
    uint64_t trial;       /* others than 0 keep the style, and draw who pauses anew */
    unsigned kinds;       /* those allowed */
    const bool *sites;    /* those delayed; NULL for the run's own choice */
    double plain_seconds; /* of an undisturbed run, so that the pauses of a long one are thinned out */
} SbDisturbRequest;

/* Returns the kinds that the run has. */
unsigned sb_control_draw(const SbSurvey *survey, SbDisturbRequest request, SbControl *control);
size_t sb_control_size(const SbSurvey *survey);
