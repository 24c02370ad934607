/* Runs a launch again and again from the memory that it first found, and then leaves what its first run left. */
#pragma once

#include "tracer/replay/survey.h"

/* The contents of one span, kept in scratch memory. */
typedef struct {
    size_t span;
    uint64_t hash;
    CUdeviceptr copy; /* 0 for zeros */
} SbKeptSpan;

/* The spans in which a run differs from the first, in order. */
typedef SB_LIST(SbKeptSpan) SbRun;

typedef struct {
    SbSurvey survey;
    SbKeptSpan *before, *after; /* of every own span: before the program's own launch, and after it */
    SB_LIST(SbRun) runs;        /* the first is the program's, and so is empty */
    CUresult fault;             /* of the run that ended them */
} SbRuns;

typedef enum {
    SB_RUNS_DONE,
    SB_RUNS_NO_ROOM, /* to keep the snapshot, or a run that differs; memory is as the program left it */
    SB_RUNS_FAULTED, /* a run did, and the context is lost */
    SB_RUNS_FAILED,  /* a problem has been logged */
} SbRunsOutcome;

/* Before the program's launch, with `survey` made. */
SbRunsOutcome sb_runs_snapshot(SbRuns *runs);
/* After it has ended. */
SbRunsOutcome sb_runs_repeat(SbRuns *runs, const SbLaunch *launch);
void sb_runs_clear(SbRuns *runs);
