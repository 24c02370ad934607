/* The steps of sb_merge. A part is a variant's result on one device, from sb_variant_parts. */
#pragma once

#include "model/result.h"

/* The starts of the problems that follow from the variants, which a later merge works out anew. */
#define SB_NOT_POOLED "not pooled: "
#define SB_DEVICE_MISSING "required device: "

void sb_check_shards(SbPool *pool, const SbResult *const *results, size_t count, SbResult *merged);

/* The last of one device's `nights`, oldest first, with the history of them all. */
SbVariantResult sb_latest_night(SbPool *pool, const SbVariantResult *const *nights, size_t count, size_t test_count);
/* Oldest first; nights of one time keep their order. */
void sb_history_sort(SbVariantResult *variant);

/* Why two parts cannot be pooled; NULL if they can. */
const char *sb_pooling_obstacle(SbPool *pool, const SbVariantResult *a, const SbVariantResult *b);
SbVariantResult sb_pool_devices(SbPool *pool, const SbVariantResult *const *parts, size_t count);
