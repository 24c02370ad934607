/* One process's log (model/log.h), checked, so that its frames can be used without further checks. */
#pragma once

#include "base/error.h"
#include "base/pool.h"
#include "model/log.h"

typedef struct {
    const char *path;
    const char *suffix; /* of the path, after the first process's: "", ".process2", ".rank1" */
    bool is_record, is_simulated;
    int32_t rank;
    bool whole;         /* it has an SB_FRAME_END */
    bool cut;           /* it has an SB_FRAME_CUT */
    size_t size;        /* up to the end of its last whole frame */
    const char **texts; /* by id, as valid UTF-8; the first is NULL */
    size_t text_count;
    const SbKernelFrame **kernels; /* the same */
    size_t kernel_count;
    const SbFrame **events; /* the other frames, in order */
    size_t event_count;
} SbLog;

/* Whether the file begins as a record does. */
bool sb_is_record(const char *path);
/* The log lives in `pool`, and borrows `data`, which is aligned to 8 bytes. */
SbLog *sb_log_parse(SbPool *pool, const char *path, const void *data, size_t size, GError **error);

const char *sb_log_kernel_name(const SbLog *log, SbKernelId kernel);

static inline const SbArgumentDigest *sb_launch_digests(const SbLaunchFrame *launch)
{
    return (const SbArgumentDigest *)(launch + 1);
}

static inline const SbReach *sb_launch_reaches(const SbLaunchFrame *launch)
{
    return (const SbReach *)(sb_launch_digests(launch) + launch->argument_count);
}

static inline const SbWrite *sb_launch_writes(const SbLaunchFrame *launch)
{
    return (const SbWrite *)(sb_launch_reaches(launch) + launch->reach_count);
}
