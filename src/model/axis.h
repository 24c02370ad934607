/* The axes of a variant's matrix. The runner, the judge, the merge, the diff and the reports all read this one table.
 */
#pragma once

#include "model/code.h"
#include "model/policy.h"
#include "model/sweep.h"

/* Where a cell lies in the matrix. */
typedef struct {
    SbDim block;
    const char *arch;
    const char *device;      /* NULL in a job, whose cells all run on one */
    const char *block_label; /* shown in place of `block`; may be NULL */
    SbSweep sweep;
} SbCoordinates;

typedef enum {
    SB_AXIS_WORK,   /* it changes what is launched, and has the same values on every device */
    SB_AXIS_TARGET, /* it changes what the code is compiled for, and each device may have values of its own */
    SB_AXIS_DEVICE, /* its values come from different jobs, whose results are merged */
} SbAxisKind;

typedef struct {
    const char *name; /* its key in a stored result's `effects`, and the heading of its column */
    SbAxisKind kind;
    bool is_swept; /* each swept param is a direction of its own, along which the values ascend */
    bool (*same)(const SbCoordinates *a, const SbCoordinates *b);
    const char *(*value)(SbPool *pool, const SbCoordinates *at); /* NULL if the matrix lacks the axis */
    const char *before, *after;                                  /* what stands around the value in a cell's name */
    /* For a difference along it. */
    SbCause cause;
    bool breaks[SB_CONTRACT_COUNT]; /* even within the tolerance */
    const char *repair;             /* for one beyond the tolerance */
} SbAxis;

enum { SB_MOST_AXES = 6 };
extern const SbAxis sb_axes[];
extern const size_t sb_axis_count;

/* False for the arrays that `classify` is sent, whose cells have no block and an empty `arch`. */
bool sb_coordinates_have_code(const SbCoordinates *at);
/* Whether two cells differ on any axis of that kind. */
bool sb_coordinates_differ(const SbCoordinates *a, const SbCoordinates *b, SbAxisKind kind);
/* "block 256 on sm_90", or "block 256 on sm_90 (NVIDIA H100)". */
const char *sb_coordinates_text(SbPool *pool, const SbCoordinates *at, bool with_device);
/* "256" or "16x16". */
const char *sb_block_text(SbPool *pool, SbDim block);

typedef enum {
    SB_EFFECT_UNTESTED, /* the matrix has one value on this axis */
    SB_EFFECT_SAME,
    SB_EFFECT_HIDDEN, /* the bits differ from run to run anyway */
    SB_EFFECT_CLOSE,
    SB_EFFECT_FAR,
    SB_EFFECT_COUNT,
} SbEffect;

/* What repeating a cell, and moving along each axis, does to the bits. */
typedef struct {
    SbEffect runs;
    SbEffect axes[SB_MOST_AXES]; /* in the order of sb_axes */
} SbEffects;

/* The first axis with that cause; NULL if there is none. */
const SbAxis *sb_axis_of_cause(SbCause cause);
/* The strongest effect among the axes with that cause. */
SbEffect sb_effect_of_cause(const SbEffects *effects, SbCause cause);
