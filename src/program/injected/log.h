/* Writes this process's log (model/log.h). The file is mapped, so what is written outlives any crash. It is made when
 * the first frame is added. Once the disk is full or the log closed, frames go nowhere. */
#pragma once

#include "model/log.h"

/* Zeroed space for a frame of `size` bytes. Fill it in, and commit it before the next. It never moves. */
void *sb_log_reserve(size_t size);
void sb_log_commit(void *frame, SbFrameKind kind, size_t size);
/* Both at once. Returns the copy in the log, for a frame that is counted in place. */
void *sb_log_add(const void *frame, SbFrameKind kind, size_t size);

/* Writes the text unless it has been. 0 for NULL. */
SbTextId sb_log_text(const char *text);
/* For texts that are too many to remember. */
SbTextId sb_log_passing_text(const char *text);

/* Why some of the job cannot be done. Each message is written once. */
void sb_log_problem(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* While launches are still to be logged, the log ends as one that was cut, in case the process is killed. */
void sb_log_mark_unfinished(bool unfinished);
void sb_log_close(bool whole);
