#include "run/session/race_check.h"

#include <pthread.h>

#include "base/parallel.h"
#include "experiment/compile/compile.h"
#include "experiment/plan/inputs.h"
#include "run/observe/observe.h"
#include "sim/sim.h"

enum { DEFAULT_BUDGET_SECONDS = 10 };

struct SbSimulatorCheck {
    SbPool *pool;
    const SbJob *job, *planned;
    SbJobSource source;
    double seconds; /* for each pass */
    pthread_t thread;
    bool threaded;

    /* One pass over the cells. */
    const SbJob *simulated;
    uint32_t *cells;
    size_t cell_count;
    double seconds_per_cell;
    SbSimReport *reports;

    SbVariantResult variant;
};

/* Cells that launch the same work stand together. */
static bool repeats_earlier_cell(const SbJob *job, uint32_t index)
{
    const SbCell *cell = &job->cells[index];
    SbCoordinates here = sb_cell_coordinates(cell);
    while (index-- > 0) {
        const SbCell *other = &job->cells[index];
        SbCoordinates there = sb_cell_coordinates(other);
        if (sb_coordinates_differ(&here, &there, SB_AXIS_WORK))
            break;
        if (!other->skipped && sb_digest_equal(other->code->digest, cell->code->digest))
            return true;
    }
    return false;
}

static void simulate_cell(void *context, size_t i)
{
    SbSimulatorCheck *check = context;
    const SbJob *job = check->simulated;
    sb_sim_check(check->pool, job, &job->cells[check->cells[i]], check->seconds_per_cell, &check->reports[i]);
}

static void lower_check(SbChecks *checks, SbCheck coverage, const char *detail)
{
    if (coverage > checks->races) {
        checks->races = coverage;
        checks->races_detail = detail;
    }
}

static SbFinding finding_in_cell(const SbSimulatorCheck *check, uint32_t cell, const SbFinding *found)
{
    SbFinding finding = *found;
    finding.cell = cell;
    finding.evidence = check->simulated->reduced ? SB_EVIDENCE_AT_SIM_SIZES : SB_EVIDENCE_SIMULATOR;
    return finding;
}

/* The setup runs once, so the order of its atomics cannot make runs differ. The variant's own launches have a pass to
 * themselves, so whatever stops this one only reduces the check. */
static void take_setup_findings(SbSimulatorCheck *check, uint32_t cell, const SbSimReport *report)
{
    const char *extent = report->coverage == SB_COVERAGE_REDUCED ? "was checked only as far as" : "was not checked:";
    if (report->coverage != SB_COVERAGE_DONE)
        lower_check(&check->variant.checks, SB_CHECK_REDUCED,
                    sb_pool_printf(check->pool, "the setup, with what follows it, %s %s", extent, report->detail));
    for (size_t i = 0; i < report->findings.count; i++) {
        SbFinding finding = finding_in_cell(check, cell, &report->findings.items[i]);
        if (sb_cause_kind(finding.cause) != SB_KIND_ORDERING)
            sb_variant_add_finding(check->pool, &check->variant, &finding);
    }
}

static void take_findings(SbSimulatorCheck *check, uint32_t cell, const SbSimReport *report)
{
    static const SbCheck checks[] = {[SB_COVERAGE_DONE] = SB_CHECK_DONE,
                                     [SB_COVERAGE_REDUCED] = SB_CHECK_REDUCED,
                                     [SB_COVERAGE_UNSUPPORTED] = SB_CHECK_UNSUPPORTED};
    lower_check(&check->variant.checks, checks[report->coverage], report->detail);
    if (report->reached)
        sb_coverage_add_lines(check->pool, &check->variant.coverage, report->reached);
    for (size_t i = 0; i < report->findings.count; i++) {
        SbFinding finding = finding_in_cell(check, cell, &report->findings.items[i]);
        sb_variant_add_finding(check->pool, &check->variant, &finding);
        /* If the GPU's runs agree after all, the judge drops the finding and keeps this. */
        finding.note = true;
        finding.message = "the simulator saw this order change the output, though the GPU's runs did not";
        if (report->varied && sb_cause_kind(finding.cause) == SB_KIND_ORDERING)
            sb_variant_add_finding(check->pool, &check->variant, &finding);
    }
}

/* Once per distinct code and work, among the cells that the GPU runs. */
static void choose_cells(SbSimulatorCheck *check, const SbJob *job, double seconds)
{
    check->simulated = job;
    check->cell_count = 0;
    for (uint32_t i = 0; i < job->cell_count; i++)
        if (!job->cells[i].skipped && !check->job->cells[i].skipped && !repeats_earlier_cell(job, i))
            *SB_APPEND(check->pool, check->cells, check->cell_count) = i;
    size_t threads = sb_thread_count(), rounds = (check->cell_count + threads - 1) / threads;
    check->seconds_per_cell = seconds / (double)MAX(rounds, 1);
}

static void simulate_cells(SbSimulatorCheck *check, void (*take)(SbSimulatorCheck *, uint32_t, const SbSimReport *))
{
    check->reports = SB_NEW(check->pool, SbSimReport, check->cell_count);
    sb_parallel_for(check->cell_count, simulate_cell, check);
    for (size_t i = 0; i < check->cell_count; i++)
        take(check, check->cells[i], &check->reports[i]);
}

static void simulate_setup(SbSimulatorCheck *check, const SbJob *planned)
{
    if (sb_first_cell(planned)->setup_count == 0)
        return;
    choose_cells(check, sb_job_with_setup(check->pool, planned), check->seconds);
    simulate_cells(check, take_setup_findings);
}

/* False if the experiment has no `sim` sizes, or they do not work out. */
static bool simulate_at_sim_sizes(SbSimulatorCheck *check)
{
    SbJobSource *from = &check->source;
    SbDevice device = from->device;
    device.simulated = true;
    g_autoptr(GError) error = NULL;
    SbJob *small = sb_plan(check->pool, from->experiment, from->variant, &from->overrides, &device, &error);
    if (!small || !small->reduced || small->cell_count != check->job->cell_count)
        return false;
    sb_compile_jobs(check->pool, &small, 1, &device, &error);
    if (error || small->failures.count > 0)
        return false;

    g_autoptr(SbSim) sim = sb_sim_new();
    SbPreparation preparation;
    bool ready = sb_inputs_load(small, &error) &&
                 sb_observe_setup(check->pool, &(SbRunner){.backend = &sb_backend_sim, .state = sim}, small,
                                  &preparation, &error) &&
                 !sb_findings_have(&preparation.faults, SB_KIND_FAULT);
    if (ready) {
        choose_cells(check, sb_preparation_apply(check->pool, &preparation, small), check->seconds);
        ready = check->cell_count > 0;
    }
    if (ready) {
        lower_check(&check->variant.checks, SB_CHECK_REDUCED, "at the experiment's `sim:` sizes");
        simulate_cells(check, take_findings);
        simulate_setup(check, small);
    }
    sb_inputs_release(small);
    return ready;
}

static void *run_check(void *context)
{
    SbSimulatorCheck *check = context;
    const SbJob *job = check->job;
    choose_cells(check, job, check->seconds);
    /* The first full-size simulation gets half of the time budget, and the estimate may be low. */
    bool fits = !sb_first_cell(job)->code->is_ptx ||
                3 * sb_sim_estimate(job, sb_first_cell(job)).seconds < check->seconds_per_cell;
    if (fits || !simulate_at_sim_sizes(check)) {
        choose_cells(check, job, check->seconds);
        simulate_cells(check, take_findings);
        simulate_setup(check, check->planned);
    }
    return NULL;
}

SbSimulatorCheck *sb_race_check_start(const SbJob *job, const SbJob *planned, SbJobSource source, double seconds)
{
    double budget = seconds > 0 ? seconds : DEFAULT_BUDGET_SECONDS;
    int passes = sb_first_cell(planned)->setup_count > 0 ? 2 : 1;
    SbSimulatorCheck *check = g_new(SbSimulatorCheck, 1);
    *check = (SbSimulatorCheck){
        .pool = sb_pool_new(), .job = job, .planned = planned, .source = source, .seconds = budget / passes};
    check->threaded = pthread_create(&check->thread, NULL, run_check, check) == 0;
    return check;
}

void sb_race_check_finish(SbSimulatorCheck *check, SbPool *pool, SbVariantResult *variant)
{
    if (check->threaded)
        pthread_join(check->thread, NULL);
    else
        run_check(check);
    sb_variant_add_all(pool, variant, &check->variant);
    variant->checks.races = check->variant.checks.races;
    variant->checks.races_detail = sb_pool_strdup(pool, check->variant.checks.races_detail);
    sb_pool_free(check->pool);
    g_free(check);
}

void sb_race_check_setup(SbPool *pool, const SbJob *planned, SbVariantResult *variant)
{
    /* In each cell, the setup and the launches may each take the timeout, and the first run gets half of the time. */
    SbSimulatorCheck check = {
        .pool = pool, .job = planned, .seconds = 4 * planned->timeout * (double)planned->cell_count};
    simulate_setup(&check, planned);
    sb_variant_add_all(pool, variant, &check.variant);
    lower_check(&variant->checks, check.variant.checks.races, check.variant.checks.races_detail);
}
