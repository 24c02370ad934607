/* Errors that point at a line of the user's file. Only the command prints them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* `file` is borrowed, and NULL when there is none; `line` counts from 1, and is 0 when unknown. */
typedef struct {
    const char *file;
    int line;
} SbLocation;

#define SB_NOWHERE ((SbLocation){0})

#define SB_ERROR (sb_error_quark())
GQuark sb_error_quark(void);

/* Sets `error` to "sum.yaml:7: message". */
void sb_error_set(GError **error, SbLocation at, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same, as an expression that is visibly false, so that analysers follow `return sb_fail(...)`. */
#define sb_fail(...) (sb_error_set(__VA_ARGS__), sb_false())

static inline bool sb_false(void)
{
    return false;
}
