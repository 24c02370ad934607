/* What the checker of influence has learnt. */
#pragma once

#include "sim/device/describe.h"

/* A bit per label. Sites beyond the number of bits share them. */
typedef uint32_t SbLabels;
enum { SB_LABEL_BITS = 32, SB_LABEL_WORD = 4, SB_ARITHMETICS = 64 };

typedef enum {
    SB_LABEL_ARRIVAL,     /* who came first */
    SB_LABEL_ROUNDING,    /* a floating-point atomic, or a sum by compare-and-swap */
    SB_LABEL_GUARDED_SUM, /* a plain floating-point sum, in the order in which threads got a lock */
} SbLabelKind;

typedef struct {
    SbLabelKind kind;
    const SbPlace *place;
    const SbPlace *store_place; /* where it last reached an output, by a value or an address if it ever did */
    bool stores_directly;
    const char *role, *subject, *element; /* set once threads have contended */
} SbLabel;

/* Who last made an atomic or volatile write to a word. */
typedef struct {
    uint32_t block; /* numbered through the run, from 1 */
    uint16_t phase;
    uint16_t thread : 10;
    uint16_t arithmetic : 6; /* see SbInfluence */
} SbWriter;

/* By word; each NULL until needed. */
typedef struct {
    SbLabels *labels;
    SbWriter *writers;
} SbWordLabels;

typedef struct {
    SbSimDevice *device;
    size_t slot;
    GArray *labels;
    SbAtomicOp arithmetics[SB_ARITHMETICS]; /* the different ones seen, from 1; two that each commute need not
                                                      commute together */
    SbLabels control_dependent;             /* those that have decided a branch or an address */
    uint32_t blocks, first_block;           /* in the run, and the first since the device synchronised */
} SbInfluence;

static inline SbLabels sb_label_bit(size_t index)
{
    return UINT32_C(1) << index % SB_LABEL_BITS;
}
