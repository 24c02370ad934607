/* The one stored format. */
#pragma once

#include "model/result.h"

enum { SB_RESULT_FORMAT = 1, SB_LARGEST_RESULT = 1 << 30 };

/* The caller frees it. */
char *sb_result_text(const SbResult *result);
/* Replaces `path` in one step, so a failure leaves an earlier result as it was. */
bool sb_result_write(const SbResult *result, const char *path, GError **error);
/* The result lives in `pool`, and has passed sb_result_validate. */
SbResult *sb_result_read(SbPool *pool, const char *path, GError **error);
