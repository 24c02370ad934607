/* From observations and policy to a verdict. */
#pragma once

#include "model/result.h"

/* Sets everything that result.h marks as judged, from the rest of `variant` alone. Judging again changes nothing. */
void sb_judge(SbPool *pool, SbVariantResult *variant);
