/* Executes PTX on the host under a seeded scheduler, and reports what its checkers find. */
#pragma once

#include "model/backend.h"
#include "model/device.h"

typedef struct SbSim SbSim;

/* The state for sb_backend_sim. It loads one cell at a time; threads that work on different jobs each make their own.
 */
SbSim *sb_sim_new(void);
void sb_sim_free(SbSim *sim);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SbSim, sb_sim_free)

extern const SbBackend sb_backend_sim;

SbDevice sb_sim_device(void);

typedef struct {
    double seconds;  /* one run on one core, with the checkers on */
    uint64_t memory; /* bytes for one run */
} SbSimCost;

/* An estimate, from a few blocks of each launch, that takes a fraction of a second. The inputs must be loaded. */
SbSimCost sb_sim_estimate(const SbJob *job, const SbCell *cell);

typedef enum { SB_COVERAGE_DONE, SB_COVERAGE_REDUCED, SB_COVERAGE_UNSUPPORTED } SbCoverage;

typedef struct {
    SbCoverage coverage;
    const char *detail;           /* unless done: "24 of 65536 blocks of gemm", "wgmma.mma_async at gemm.cu:40" */
    uint64_t runs;                /* whole or partial runs made */
    SbFindings findings;          /* defects, faults, notes and order-dependent atomics; none that a reduction caused */
    bool varied;                  /* whole runs under different schedules gave different outputs */
    const SbRunCoverage *reached; /* by its runs together; NULL if it made none */
} SbSimReport;

/* Checks a cell that a GPU runs: looks for defects for at most about `seconds`, on the calling thread.
 * Simulates only part of a launch that does not fit the time or the memory. `report` lives in `pool`. */
void sb_sim_check(SbPool *pool, const SbJob *job, const SbCell *cell, double seconds, SbSimReport *report);

/* One run of a cell without the checks, always under the same schedule. */
typedef struct {
    SbDigest outputs;  /* of all of them together */
    const bool **used; /* if asked for; see sb_dataflow_inputs_used */
} SbSimTrial;

/* Takes what it spends from `budget`, which counts instructions of a warp, so that the outcome does not depend on the
 * host. False if that ran out, or the run did not finish. The result lives in `pool`. */
bool sb_sim_trial(SbPool *pool, const SbJob *job, const SbCell *cell, bool follows_inputs, uint64_t *budget,
                  SbSimTrial *trial);
