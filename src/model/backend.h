/* Something that runs a cell: the GPU or the simulator. Backends observe; they never judge. */
#pragma once

#include "model/coverage.h"
#include "model/job.h"

/* Where a backend's outputs lie: a host pointer, or a device address. */
typedef uint64_t SbAddress;

/* What one run undergoes. */
typedef struct {
    const char *symbol; /* the rewritten code's variable that gets `control`; NULL if the code is not rewritten */
    const void *control;
    size_t control_size;
    uint32_t shared_poison; /* for code that is not rewritten */
    double stress_seconds;  /* for how long another stream keeps memory busy */
    uint32_t seed;
} SbDisturbance;

/* Consecutive runs of the loaded cell. Each starts from restored buffers and module variables. */
typedef struct {
    uint64_t first; /* with the job's seed, a run's number decides its schedule */
    uint32_t count;
    const uint64_t *poisons;          /* one per buffer, for every run of the batch; NULL: the run's number */
    const SbDisturbance *disturbance; /* only for a batch of one, on a GPU; else NULL */
} SbBatch;

/* The caller zeroes it and sets `pool` and `digests`. */
typedef struct {
    SbPool *pool;                  /* owns what the backend adds */
    SbDigest *digests;             /* [run in the batch][buffer]; only the outputs' are set */
    SbFindings findings;           /* a fault among them ends the job, and voids the batch's digests */
    double seconds;                /* one run's kernels on a GPU; 0 if not measured */
    uint32_t sms;                  /* that the kernels could run on, if the cell sweeps `sm_count` */
    uint32_t batch_limit;          /* replaces the one from `load`, unless 0 */
    const char *printed;           /* device printf, capped; NULL if none, or if it went to the process's stdout */
    const SbRunCoverage *coverage; /* of the batch's runs together; NULL if the backend cannot tell */
} SbOutcome;

typedef enum {
    SB_ROLE_SUBJECT, /* the code under test */
    SB_ROLE_HELPER,  /* setup or reference: run once, and only faults are of interest */
    SB_ROLE_BARE,    /* run once for a tool that watches: memory without an initial value is not even poisoned */
} SbRole;

typedef struct {
    const char *name;
    bool finds_uninitialized; /* it tracks unwritten memory itself, so poison needs no diagnosis */

    /* Borrows `job` and `cell` until `unload`, which is called even after a failure.
     * `batch_limit` is the most runs that one batch may hold. */
    bool (*load)(void *state, const SbJob *job, const SbCell *cell, SbRole role, uint32_t *batch_limit, GError **error);
    /* A kernel's fault is an outcome; `error` means that we could not run it, or were interrupted. */
    bool (*run)(void *state, const SbBatch *batch, SbOutcome *outcome, GError **error);
    /* An output of the last batch's run `slot`, aligned to 16 bytes. Valid until the next `run`. */
    SbAddress (*output)(void *state, uint32_t slot, uint32_t buffer);
    /* May be NULL. A backend may stop restoring a large input that the first run left alone. This tells whether a later
     * run wrote one after all: the runs so far are then void, and it is restored from now on. */
    bool (*check_inputs)(void *state, bool *intact, GError **error);
    void (*unload)(void *state);

    /* How to copy and compare what `output` points at; NULL for host memory. */
    const struct SbMemory *memory;
} SbBackend;
