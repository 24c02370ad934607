/* What all text for a terminal has in common. */
#pragma once

#include <stdbool.h>

typedef struct {
    bool colour;
    bool verbose; /* every cell's statistics */
} SbTerminalStyle;

/* `text` with everything that could steer a terminal spelled out, but its line breaks and tabs. The caller frees it. */
char *sb_terminal_safe(const char *text);
