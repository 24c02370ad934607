/* A variant's cells by the work that they launch, so that those of two devices or two results are paired in linear
 * time. */
#pragma once

#include "model/result.h"

typedef struct SbWorkIndex SbWorkIndex;

typedef struct {
    uint32_t *items; /* ascending */
    size_t count;
} SbCellIndices;

/* It lives in `pool`. */
const SbWorkIndex *sb_work_index(SbPool *pool, const SbVariantResult *variant);
/* The cells, with runs or without, that agree with `at` on every axis of the kind SB_AXIS_WORK. */
SbCellIndices sb_work_index_find(const SbWorkIndex *index, SbCoordinates at);
