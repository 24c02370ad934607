/* What the parts of `observe` share while one job runs. */
#pragma once

#include "model/memory.h"
#include "model/result.h"
#include "run/observe/runner.h"

typedef struct {
    SbPool *pool;
    const SbRunner *runner;
    const SbMemory *memory;
    const SbJob *job;
    SbVariantResult *variant;

    const SbCell *cell; /* the one that is loaded */
    uint32_t cell_index;
    bool is_helper; /* it is the setup or the reference, as `evidence` says */
    const char *evidence;
    uint32_t batch_limit;
    SbDigest *digests;         /* of the last batch: [slot][buffer] */
    double seconds;            /* its kernel time, or 0 */
    uint32_t sms;              /* as in its SbOutcome */
    bool has_coverage;         /* the backend told what it reached */
    SbDigest *initial_digests; /* by buffer, once a run has left that output as it was */
} SbObserver;

extern const SbMemory sb_host_memory;

SbObserver sb_observer(SbPool *pool, const SbRunner *runner, const SbJob *job, SbVariantResult *variant);

/* These return false after a kernel's fault too, which is then in the result and leaves `error` unset.
 * Call sb_observer_unload after sb_observer_load, whatever it returned. */
bool sb_observer_load(SbObserver *observer, const SbCell *cell, SbRole role, GError **error);
bool sb_observer_run(SbObserver *observer, SbBatch batch, GError **error);
void sb_observer_unload(SbObserver *observer);

SbAddress sb_observer_output(const SbObserver *observer, uint32_t slot, uint32_t buffer);
SbDigest sb_observer_digest(const SbObserver *observer, uint32_t slot, uint32_t buffer);
/* The caller owns the result. */
GBytes *sb_observer_fetch(const SbObserver *observer, SbAddress address, uint64_t size, GError **error);
/* Adds the symptom as seen in the current cell, by the current evidence. */
void sb_observer_report(SbObserver *observer, SbSymptom symptom);
/* Whether a checker or the poison has already accounted for a variation, so that a further search would add nothing. */
bool sb_observer_has_explanation(const SbObserver *observer);
