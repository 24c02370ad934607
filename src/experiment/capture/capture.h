/* Makes an experiment of one launch of each of a program's kernels, for `check --capture`. Any device can feed it. */
#pragma once

#include "model/captured_launch.h"
#include "model/result.h"

typedef struct SbKernelCapture SbKernelCapture;

/* Makes the folder. The caller owns the result. */
SbKernelCapture *sb_capture_new(const char *folder, GError **error);
void sb_capture_free(SbKernelCapture *capture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SbKernelCapture, sb_capture_free)

/* It keeps a kernel's first launch, unless a later one has a defect or is in a region. */
SbCaptureSink sb_capture_sink(SbKernelCapture *capture);

/* Finds the sources, and puts in place an experiment for each kernel that `result` has checked. Returns a sentence for
 * each, up to a NULL, in `pool`. Files that could not be written, and a capture of nothing, become its problems. */
const char *const *sb_capture_finish(SbPool *pool, SbKernelCapture *capture, SbResult *result);
