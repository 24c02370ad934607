/* What a swept `sm_count` changed: the device, or only the expressions. */
#pragma once

#include "model/result.h"

/* A sentence, without its full stop, for each way in which the variant's values were honoured; up to a NULL. */
const char *const *sb_swept_sms_texts(SbPool *pool, const SbVariantResult *variant);
