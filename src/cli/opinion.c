#include "opinion.h"

#include <pthread.h>

#include "base/parallel.h"
#include "experiment/compile/compile.h"
#include "experiment/plan/inputs.h"
#include "run/observe/observe.h"
#include "sim/sim.h"

struct SbOpinion {
    SbPool *pool;
    const SbJob *job;
    SbOrigination origination;
    double seconds;
    pthread_t thread;
    bool threaded;

    /* One pass over the cells. */
    const SbJob *simulated;
    uint32_t *cells;
    size_t cell_count;
    double seconds_per_cell;
    SbWitness *witnesses;

    SbRecord record;
};

static bool repeats_earlier_cell(const SbJob *job, uint32_t index)
{
    const SbCell *cell = &job->cells[index];
    for (const SbCell *other = job->cells; other < cell; other++)
        if (!other->skipped && sb_dim_equal(other->block, cell->block) &&
            sb_digest_equal(other->code->digest, cell->code->digest))
            return true;
    return false;
}

static void witness_cell(void *context, size_t i)
{
    SbOpinion *opinion = context;
    const SbJob *job = opinion->simulated;
    sb_sim_witness(opinion->pool, job, &job->cells[opinion->cells[i]], opinion->seconds_per_cell,
                   &opinion->witnesses[i]);
}

static void lower_check(SbChecks *checks, SbCheck check, const char *detail)
{
    if (check > checks->races) {
        checks->races = check;
        checks->races_detail = detail;
    }
}

static void take_witness(SbOpinion *opinion, uint32_t cell, const SbWitness *witness)
{
    static const SbCheck checks[] = {[SB_COVERAGE_DONE] = SB_CHECK_DONE,
                                     [SB_COVERAGE_REDUCED] = SB_CHECK_REDUCED,
                                     [SB_COVERAGE_UNSUPPORTED] = SB_CHECK_UNSUPPORTED};
    lower_check(&opinion->record.checks, checks[witness->coverage], witness->detail);
    for (size_t i = 0; i < witness->findings.count; i++) {
        SbFinding finding = witness->findings.items[i];
        finding.cell = cell;
        finding.evidence = opinion->simulated->reduced ? SB_EVIDENCE_AT_SIM_SIZES : SB_EVIDENCE_SIMULATOR;
        sb_record_add(opinion->pool, &opinion->record, &finding);
        /* If the GPU's runs agree after all, the judge drops the finding and keeps this. */
        finding.note = true;
        finding.message = "the simulator saw this order change the output, though the GPU's runs did not";
        if (witness->varied && sb_cause_kind(finding.cause) == SB_KIND_ORDERING)
            sb_record_add(opinion->pool, &opinion->record, &finding);
    }
}

/* Once per distinct code and block size, among the cells that the GPU runs. */
static void choose_cells(SbOpinion *opinion, const SbJob *job, double seconds)
{
    opinion->simulated = job;
    opinion->cell_count = 0;
    for (uint32_t i = 0; i < job->cell_count; i++)
        if (!job->cells[i].skipped && !opinion->job->cells[i].skipped && !repeats_earlier_cell(job, i))
            *SB_APPEND(opinion->pool, opinion->cells, opinion->cell_count) = i;
    size_t threads = sb_thread_count(), turns = (opinion->cell_count + threads - 1) / threads;
    opinion->seconds_per_cell = seconds / (double)MAX(turns, 1);
}

static void witness_cells(SbOpinion *opinion)
{
    opinion->witnesses = SB_NEW(opinion->pool, SbWitness, opinion->cell_count);
    sb_parallel_for(opinion->cell_count, witness_cell, opinion);
    for (size_t i = 0; i < opinion->cell_count; i++)
        take_witness(opinion, opinion->cells[i], &opinion->witnesses[i]);
}

/* False if the experiment has no `sim` sizes, or they do not work out. */
static bool witness_at_sim_sizes(SbOpinion *opinion)
{
    SbOrigination *from = &opinion->origination;
    SbDevice device = from->device;
    device.simulated = true;
    g_autoptr(GError) error = NULL;
    SbJob *small = sb_plan(opinion->pool, from->experiment, from->variant, &from->overrides, &device, &error);
    if (!small || !small->reduced || small->cell_count != opinion->job->cell_count)
        return false;
    sb_compile_jobs(opinion->pool, &small, 1, &device, &error);
    if (error || small->failures.count > 0)
        return false;

    g_autoptr(SbSim) sim = sb_sim_new();
    SbPreparation preparation;
    bool ready = sb_inputs_load(small, &error) &&
                 sb_observe_setup(opinion->pool, &(SbRunner){.backend = &sb_backend_sim, .state = sim}, small,
                                  &preparation, &error) &&
                 !sb_findings_have(&preparation.faults, SB_KIND_FAULT);
    if (ready) {
        choose_cells(opinion, sb_preparation_apply(opinion->pool, &preparation, small), opinion->seconds);
        ready = opinion->cell_count > 0;
    }
    if (ready) {
        lower_check(&opinion->record.checks, SB_CHECK_REDUCED, "at the experiment's `sim:` sizes");
        witness_cells(opinion);
    }
    sb_inputs_release(small);
    return ready;
}

static void *form(void *context)
{
    SbOpinion *opinion = context;
    const SbJob *job = opinion->job;
    choose_cells(opinion, job, opinion->seconds);
    /* A witness gives its first whole run half of its time. */
    bool fits = !sb_first_cell(job)->code->is_ptx ||
                3 * sb_sim_estimate(job, sb_first_cell(job)).seconds < opinion->seconds_per_cell;
    if (fits || !witness_at_sim_sizes(opinion)) {
        choose_cells(opinion, job, opinion->seconds);
        witness_cells(opinion);
    }
    return NULL;
}

SbOpinion *sb_opinion_start(const SbJob *job, SbOrigination origination, double seconds)
{
    SbOpinion *opinion = g_new(SbOpinion, 1);
    *opinion = (SbOpinion){.pool = sb_pool_new(), .job = job, .origination = origination, .seconds = seconds};
    opinion->threaded = pthread_create(&opinion->thread, NULL, form, opinion) == 0;
    return opinion;
}

void sb_opinion_finish(SbOpinion *opinion, SbPool *pool, SbRecord *record)
{
    if (opinion->threaded)
        pthread_join(opinion->thread, NULL);
    else
        form(opinion);
    sb_record_absorb(pool, record, &opinion->record);
    record->checks.races = opinion->record.checks.races;
    record->checks.races_detail = sb_pool_strdup(pool, opinion->record.checks.races_detail);
    sb_pool_free(opinion->pool);
    g_free(opinion);
}
