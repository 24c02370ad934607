/* Makes findings usable on their own: with the lines that they name, and a command that shows them again. */
#pragma once

#include "run/session/session.h"

/* Spells the paths of sites, callers and coverage as the user would. Only then can the findings of two checkers be
 * matched. */
void sb_resolve_sites(SbPool *pool, SbVariantResult *variant);
/* Quotes the lines of findings and coverage, and demangles the messages. */
void sb_quote_lines(SbPool *pool, SbVariantResult *variant);
/* The same, and gives each finding a command that shows it again. */
void sb_session_annotate(const SbSession *session, SbPool *pool, const SbJob *job, SbVariantResult *variant);
