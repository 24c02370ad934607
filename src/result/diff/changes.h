/* What changed in one variant, in words. */
#pragma once

#include "model/result.h"

/* The most severe first. */
typedef enum {
    SB_CHANGE_REGRESSION, /* the only kind that fails */
    SB_CHANGE_SHIFT,      /* of an error distribution */
    SB_CHANGE_IMPROVEMENT,
    SB_CHANGE_NOTE,
    SB_CHANGE_CONTEXT, /* not an outcome, but what could explain one: the source, the compiler, the driver... */
    SB_CHANGE_COUNT,
} SbChangeKind;

typedef struct {
    SbChangeKind kind;
    const char *text;
} SbChange;

typedef struct {
    SbPool *pool;
    SbChange *items;
    size_t count;
} SbChanges;

/* Adds it, unless it is there. */
void sb_change(SbChanges *changes, SbChangeKind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* SB_CHANGE_COUNT if there is none. */
SbChangeKind sb_most_severe_change(const SbChanges *changes);
