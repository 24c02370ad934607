/* NVIDIA's compute-sanitizer as a further checker. */
#pragma once

#include "run/worker/worker.h"

/* The program, for g_free; NULL, with advice in `error`, if it is not installed. */
char *sb_sanitizer_find(GError **error);

/* Runs each cell once under memcheck and, if that is clean, under racecheck, initcheck and synccheck. `worker_argv` is
 * as for sb_worker_start. Adds findings and notes to `variant`, and sets its `checks.sanitizer`. */
bool sb_sanitize(SbPool *pool, const char *sanitizer, const char *const *worker_argv, const SbRunner *runner,
                 const SbJob *job, SbVariantResult *variant, GError **error);
