/* A captured launch's shape and arguments, as YAML. */
#pragma once

#include "experiment/capture/buffers.h"

/* Appends the keys of the launch that follow `kernel`. */
void sb_write_launch(const SbSplitLaunch *split, const SbCapturedBuffer *buffers, GString *out);
