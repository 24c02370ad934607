/* A private folder in TMPDIR. It goes with all that is in it, even if this process is killed. */
#pragma once

#include "base/error.h"

typedef struct {
    char *path; /* absolute */
} SbTemporary;

bool sb_temporary_init(SbTemporary *temporary, GError **error);
/* Does nothing to a zeroed one. */
void sb_temporary_clear(SbTemporary *temporary);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SbTemporary, sb_temporary_clear)
