/* A result as text for a person: one table, then what needs attention, then what was not checked. */
#pragma once

#include "model/result.h"
#include "report/terminal_text.h"

/* The caller frees it. */
char *sb_report_terminal(const SbResult *result, SbTerminalStyle style);

/* What it says of one variant, without colour; "" if the variant needs no attention. The caller frees it. */
char *sb_report_variant(const SbResult *result, const SbVariantResult *variant);
