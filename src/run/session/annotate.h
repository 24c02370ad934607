/* Makes findings usable on their own: with the lines that they name, and a command that shows them again. */
#pragma once

#include "run/session/session.h"

/* Spells the sites' paths as the user would. Only then can the findings of two checkers be matched. */
void sb_resolve_sites(SbPool *pool, SbVariantResult *variant);
/* Gives each finding the text of its sites' lines, and a command that shows it again. */
void sb_session_annotate(const SbSession *session, SbPool *pool, const SbJob *job, SbVariantResult *variant);
