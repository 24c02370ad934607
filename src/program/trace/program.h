/* Runs the user's program with the tracer in it. */
#pragma once

#include "base/error.h"
#include "base/pool.h"
#include "model/tracer_settings.h"

/* Where the tracer will find CUPTI if the program brings none; NULL if nowhere. */
const char *sb_cupti_find(SbPool *pool);

/* Puts the tracer and its settings into `folder`, and waits for the program, which has our streams and terminal.
 * `failure` is set to how it ended, in words, or to NULL if it succeeded. False if it could not be started. */
bool sb_program_run(SbPool *pool, char **command, const char *folder, const SbTracerSettings *settings,
                    const char **failure, GError **error);
