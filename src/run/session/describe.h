/* Adds what the backends do not know: provenance, policy, and each cell's name and inputs. */
#pragma once

#include "run/session/session.h"

void sb_session_describe(const SbSession *session, SbPool *pool, const SbJob *job, SbVariantResult *variant);
