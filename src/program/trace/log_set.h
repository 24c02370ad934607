/* The logs of one command's processes: FILE, and beside it FILE.process2, FILE.rank1 and so on. */
#pragma once

#include "program/trace/log.h"

typedef struct {
    const char *path;
    const SbLog **logs; /* by rank, then in the order in which they were made */
    size_t count;
} SbLogSet;

/* It is empty if there is none. */
bool sb_log_set_read(SbPool *pool, const char *path, SbLogSet *set, GError **error);
/* Removes the records of an earlier command. Fails, and removes none, if one of the names is taken by something else,
 * or by a record that is being written. */
bool sb_log_set_remove(const char *path, GError **error);
/* For a command that has ended: trims its records, and makes FILE if no process did. If it `succeeded`, records that
 * only lack their end are whole: many child processes leave without running exit handlers. */
bool sb_log_set_seal(const char *path, bool succeeded, GError **error);

/* "", "rank 1", "process 2" or "rank 1, process 2". */
const char *sb_process_text(SbPool *pool, const SbLog *log);
