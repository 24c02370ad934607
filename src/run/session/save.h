/* Writes each output's worst run, and what it was compared with, as NumPy files. */
#pragma once

#include "run/session/session.h"

/* Sets the task's `save_stem`. Fails if one of its files would replace something that must stay. */
bool sb_save_plan(const SbSession *session, SbTask *task, GError **error);
bool sb_save_worst(const SbTask *task, const SbVariantResult *variant, GError **error);
