/* Tells whether runs wrote any output, for a backend that cannot say: by comparing each with its initial contents. */
#pragma once

#include "run/observe/observer.h"

/* Updates the variant's `coverage.outputs` for the batch that has just run. */
bool sb_check_outputs_touched(SbObserver *observer, SbBatch batch, GError **error);
