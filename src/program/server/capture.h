/* Hands launches to `check --capture`: a kernel's first that can be captured, and then its first with a defect. */
#pragma once

#include "program/server/classes.h"
#include "program/server/snapshot.h"

bool sb_wants_capture(const SbServer *server, const SbProgramVariant *variant);
/* For a launch that has ended, and been classified. `footprint` is NULL if it never started. */
void sb_capture_launch(SbProcess *process, const SbOperation *operation, SbLaunchSnapshot *snapshot,
                       const SbGridFootprint *footprint, SbLaunchCauses causes);
