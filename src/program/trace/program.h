/* Runs the user's program with one of our libraries in it. */
#pragma once

#include "base/error.h"
#include "base/pool.h"
#include "model/tracer_settings.h"

/* Where the tracer will find CUPTI if the program brings none; NULL if nowhere. */
const char *sb_cupti_find(SbPool *pool);

bool sb_library_install(const char *path, const char *start, const char *end, GError **error);

/* What this process does for the program while it runs. */
typedef struct {
    bool (*serve)(void *context); /* takes a moment, and says whether some process of the program still needs it */
    void *context;
    int64_t deadline; /* on GLib's monotonic clock, at which the program is stopped; 0 for none */
} SbCompany;

/* Starts the program, which has our streams and terminal, and waits for it. `company` may be NULL. `failure` is set to
 * how it ended, in words, or to NULL if it succeeded. False if it could not be started. */
bool sb_program_await(SbPool *pool, char **command, char **environment, const SbCompany *company, const char **failure,
                      GError **error);
/* The same with the tracer, which it puts into `folder` with its settings. */
bool sb_program_run(SbPool *pool, char **command, const char *folder, const SbTracerSettings *settings,
                    const char **failure, GError **error);
