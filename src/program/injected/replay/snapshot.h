/* What is kept of a map's spans, in scratch memory, while a launch is run again; see runs.h. */
#pragma once

#include "program/injected/replay/memory_map.h"

/* The spans in which a run differs from the first, in order. */
typedef SB_LIST(SbKeptSpan) SbRun;

typedef struct {
    SbMemoryMap map;
    SbKeptSpan *before, *after; /* of every own span: before the program's own launch, and after it */
    SB_LIST(SbRun) runs;        /* the first is the program's, and so is empty */
    SbDigest foreign;           /* from before the launch */
    bool avoids_foreign;        /* the launch is known not to touch that memory, so others may change it */
    bool partial;               /* some spans are not kept */
    CUresult fault;             /* of the run that ended them */
} SbRuns;

typedef enum {
    SB_RUNS_DONE,
    SB_RUNS_NO_ROOM,      /* to keep the snapshot, or a run that differs; memory is as the program left it */
    SB_RUNS_UNRESTORABLE, /* the last run changed what was not kept, so memory is as that run left it */
    SB_RUNS_FOREIGN,      /* memory that is only watched has changed; the rest is as the last run left it */
    SB_RUNS_OVERDUE,      /* the last run has not ended, and memory will be as it leaves it */
    SB_RUNS_FAULTED,      /* a run did, and the context is lost */
    SB_RUNS_FAILED,       /* a problem has been logged */
} SbRunsOutcome;

/* Before the program's launch, with `map` made. */
SbRunsOutcome sb_runs_snapshot(SbRuns *runs);
/* Queues a copy of the span as it is now. False if there is no room. */
bool sb_keep_span(SbMemoryMap *map, size_t span, SbKeptSpan *kept);
/* Makes the queued copies, or drops them. */
SbRunsOutcome sb_finish_keeping(SbMemoryMap *map, bool had_room);
/* Splits the wide spans of the map, `before` and `after`, and hashes the memory again. */
bool sb_snapshot_refine(SbRuns *runs);

typedef struct {
    SbContext *context;
    size_t span_count;
} SbAside;

/* While a graph's nodes run one by one, their maps take the place of this one, but its copies of the memory must last.
 */
SbAside sb_snapshot_set_aside(SbRuns *runs);
/* Makes the map again, from the same arguments. If it cannot, or a node `has_failed`, a problem is logged. */
bool sb_snapshot_take_back(SbRuns *runs, SbAside aside, const SbTracedArguments *arguments, bool has_failed);
