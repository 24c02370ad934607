/* Decides which evidence to gather on one job, gathers it, and has it judged. */
#pragma once

#include "run/session/session.h"

/* Runs one job, unless the journal has it, and gives its judged result. `place` is such as "3/12", for the progress
 * line. If only --save failed, it returns true and sets `error`. */
bool sb_session_examine(SbSession *session, const SbTask *task, const char *place, SbVariantResult *variant,
                        bool *resumed, GError **error);
