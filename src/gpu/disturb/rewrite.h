/* Makes PTX that can be disturbed. It only inserts text, so it works on instructions that nothing here understands. */
#pragma once

#include "gpu/disturb/survey.h"

/* The code that `survey` was made of, with a pause before each access, block ids that can be permuted, and shared
 * memory that starts poisoned. It lives in `pool`, and borrows from `code`. */
const SbCode *sb_rewrite(SbPool *pool, const SbCode *code, const SbSurvey *survey, GError **error);
