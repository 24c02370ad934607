/* Moves what has been found so far into a result. */
#pragma once

#include "program/server/state.h"

/* Adds a variant, not yet judged, for each kernel and for whatever else has a finding, and lists the launches outside
 * the marked regions. The variants then start anew, so that what is found again is reported again. */
void sb_harvest(SbServer *server);
/* For SB_ASK_VERDICT, once all that was sent before it has been served. */
void sb_serve_verdict(SbServer *server, SbServedCall *call);
