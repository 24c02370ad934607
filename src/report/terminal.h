/* A result as text for a person: one table, then what needs attention, then what was not checked. */
#pragma once

#include "model/record.h"

typedef struct {
    bool colour;
    bool verbose; /* every cell's statistics */
} SbTerminalStyle;

/* The caller frees it. */
char *sb_report_terminal(const SbResult *result, SbTerminalStyle style);

/* What it says of one variant, without colour; "" if the variant needs no attention. The caller frees it. */
char *sb_report_variant(const SbResult *result, const SbRecord *record);

/* `text` with everything that could steer a terminal spelled out, but its line breaks and tabs. The caller frees it. */
char *sb_terminal_safe(const char *text);
