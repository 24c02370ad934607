/* What the command says on standard error while it works. Threads may share it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

#include "run/session/listener.h"

/* "samebits: ...", for errors and announcements. */
void sb_complain(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* One line that the next replaces. Nothing, unless standard error is a terminal. */
void sb_progress(const char *format, ...) G_GNUC_PRINTF(1, 2);
void sb_progress_clear(void);
/* The two above, for a running job. */
extern const SbListener sb_console;

bool sb_wants_colour(FILE *stream);
