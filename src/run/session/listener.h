/* How a running job tells the user what it is doing. Several threads may call at once. */
#pragma once

#include <glib.h>

typedef struct {
    /* An error or an announcement. */
    void (*message)(const char *format, ...) G_GNUC_PRINTF(1, 2);
    /* One line that the next one replaces. */
    void (*progress)(const char *format, ...) G_GNUC_PRINTF(1, 2);
} SbListener;
