/* What the caller decides about a run of the simulated device. It may change the limits between launches. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* Told often how many of a grid's blocks have finished: on any thread, but on one at a time. */
typedef struct {
    void (*tell)(void *context, const char *kernel, uint64_t finished, uint64_t count); /* may be NULL */
    void *context;
} SbProgressSink;

typedef struct {
    uint64_t seed, number; /* together they decide the schedule */
    clockid_t clock;
    double deadline;        /* on that clock */
    uint64_t step_deadline; /* the same in steps, for a replay; 0 for none */
    uint64_t memory_limit;  /* bytes of the host's */
    uint64_t block_limit;   /* a grid runs out of time once so many of its blocks have finished; 0 for no limit */
    size_t most_printed;    /* bytes that may wait in `printed` */
    uint64_t most_kept;     /* a write to global memory first keeps the region's `original`, if it is no larger */
    uint32_t sm_count;      /* 0 for SB_SM_COUNT */
    bool suspends;          /* grids that only spin stay resident, for what may yet end their wait */
    bool samples;           /* grids may be cut short, so a few blocks, from both ends, should get far */
    bool has_waivers;       /* a defect may not count, so it must not hide a fault that follows from it */
    SbProgressSink progress;
} SbRunPolicy;

static inline double sb_clock_seconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
