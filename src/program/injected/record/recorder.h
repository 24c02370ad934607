/* Has the device summarize areas of memory, and writes each frame to the log once its summaries have come back. Frames
 * are written in the order in which they were queued, across all contexts. */
#pragma once

#include "program/injected/program/launch.h"

enum { SB_MOST_AREAS = 4096 };

typedef SB_LIST(SbSummarizedArea) SbAreas;

/* For an idle context. False if that fails. */
bool sb_recorder_start(SbContext *context);

/* Both queue work on the stream, for at most SB_MOST_AREAS. With `last`, the summaries are then sent to the host. */
bool sb_recorder_summarize_before(SbContext *context, CUstream stream, const SbAreas *areas, bool last);
bool sb_recorder_summarize_after(SbContext *context, CUstream stream, const SbAreas *areas);
/* Drops what was summarized before a launch that did not happen. */
void sb_recorder_abandon(SbContext *context, CUstream stream);

/* Copies the frame, which has no writes yet and whose reaches lack their digests. Its reaches are the areas that were
 * last sent to the host. */
void sb_recorder_queue_launch(SbContext *context, const SbLaunchFrame *frame, const SbArgumentDigest *arguments,
                              const SbReach *reaches);
/* With `summarized`, its digest is that of the area that was last sent. */
void sb_recorder_queue_copy(SbContext *context, SbCopyFrame frame, bool summarized);

/* Writes the frames that are ready; with `wait`, waits for the others. Returns whether none is left. */
bool sb_recorder_drain(bool wait);
