/* Simulation within a time budget. A launch that is cut short is the beginning of a legal execution, so whatever it
 * shows is real. */
#include <inttypes.h>

#include "base/interrupt.h"
#include "sim/run.h"
#include "sim/sim.h"
#include "sim/taint/blame.h"
#include "sim/unused_reads.h"

enum { MOST_WHOLE_RUNS = 4, MOST_MEMORY = 1 << 30, SHADOW_PER_BYTE = 8 };

static const double estimate_seconds = 0.2;

typedef struct {
    SbPool *pool; /* the report's */
    SbSimReport *report;
    SbExecuted *executed;
    double deadline;
} Check;

static const SbDecodedCell *decode(SbPool *pool, const SbJob *job, const SbCell *cell, GError **error)
{
    if (!cell->code->is_ptx) {
        sb_error_set(error, SB_NOWHERE, "%s holds no PTX", cell->code->path);
        return NULL;
    }
    SbImage *image = sb_image_new(pool, cell->code, error);
    return image ? sb_decode_cell(pool, image, job, cell, error) : NULL;
}

/* Poison would only cost time: what is undefined is tracked. */
static SbCellRun *simulate(const SbDecodedCell *decoded, uint64_t number, SbRunExtent extent, double deadline,
                           const SbCellRun *first)
{
    clockid_t clock = extent == SB_RUN_ESTIMATE ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC;
    SbCellRun *run =
        sb_cell_run(decoded, &(SbRunRequest){number, extent, .checks = true, .clock = clock, .deadline = deadline,
                                             .memory_limit = MIN(MOST_MEMORY, sb_run_memory()),
                                             .written = first ? first->written : NULL});
    if (extent != SB_RUN_ESTIMATE)
        sb_excuse_unused_reads(run, first ? first->used_loads : NULL);
    return run;
}

static const char *progress_text(SbPool *pool, const SbCellRun *run)
{
    if (run->launch_count == 0)
        return "nothing, for lack of memory";
    const SbLaunchProgress *last = &run->launches[run->launch_count - 1];
    uint64_t blocks = sb_dim_volume(last->launch->grid), finished = last->blocks_finished;
    return sb_pool_printf(pool, "%s%" PRIu64 " of %" PRIu64 " blocks of %s", finished ? "" : "the start of ",
                          finished ? finished : last->blocks_started, blocks, last->launch->name);
}

/* Returns whether there is any point in going on. */
static bool collect(const Check *check, const SbCellRun *run)
{
    SbPool *pool = check->pool;
    SbSimReport *report = check->report;
    sb_executed_merge(check->executed, run->executed);
    const SbRunState *state = &run->device->state;
    SbFindings findings = {0};
    sb_run_collect(state->pool, run, &findings);
    report->runs++;
    for (const SbFinding *finding = findings.items; finding < findings.items + findings.count; finding++) {
        if (finding->cause != SB_CAUSE_UNSUPPORTED) {
            sb_findings_add(pool, &report->findings, finding);
            continue;
        }
        g_autofree char *file = g_path_get_basename(finding->sites[0].file);
        report->coverage = SB_COVERAGE_UNSUPPORTED;
        report->detail = sb_pool_printf(pool, "%s at %s:%d", finding->subject, file, finding->sites[0].line);
    }
    return !state->fault && !state->used_undefined && !sb_interrupted();
}

static bool outputs_differ(const SbCellRun *run, const void *const *others)
{
    const SbCell *cell = run->decoded->cell;
    for (size_t i = 0; i < cell->buffer_count; i++)
        if (others[i] && memcmp(others[i], run->buffers[i]->data + sb_output_start(&cell->buffers[i]),
                                sb_output_size(&cell->buffers[i])) != 0)
            return true;
    return false;
}

/* After a whole run that took `cost` seconds, makes more while they fit. */
static void repeat(const Check *check, const SbCellRun *first, double cost)
{
    SbSimReport *report = check->report;
    double deadline = check->deadline;
    const void **outputs = sb_run_keep_outputs(first->device->state.pool, first);
    bool go_on = outputs;
    for (uint64_t number = 1; go_on && number < MOST_WHOLE_RUNS && sb_clock_seconds(CLOCK_MONOTONIC) + cost < deadline;
         number++) {
        g_autoptr(SbCellRun) run = simulate(first->decoded, number, SB_RUN_WHOLE, deadline, first);
        if (run->device->state.status == SB_RUNNING) {
            report->varied |= outputs_differ(run, outputs);
            sb_run_blame_atomics(run, outputs);
        }
        go_on = collect(check, run);
    }
    /* A GPU may vary where these few runs agreed. */
    if (!report->varied)
        sb_run_blame_atomics(first, NULL);
}

/* The first full-size run gets half of the time. Returns whether it was cut short, and a sample is worth taking. */
static bool try_whole_runs(const Check *check, const SbDecodedCell *decoded)
{
    SbSimReport *report = check->report;
    double begin = sb_clock_seconds(CLOCK_MONOTONIC);
    g_autoptr(SbCellRun) run = simulate(decoded, 0, SB_RUN_WHOLE, (begin + check->deadline) / 2, NULL);
    SbStatus status = run->device->state.status;
    if (status == SB_RUNNING)
        repeat(check, run, sb_clock_seconds(CLOCK_MONOTONIC) - begin);
    if (status == SB_EXHAUSTED) {
        report->coverage = SB_COVERAGE_REDUCED;
        report->detail = progress_text(check->pool, run);
        sb_blame_contended_sums(run->influence);
    }
    return collect(check, run) && status == SB_EXHAUSTED;
}

void sb_sim_check(SbPool *pool, const SbJob *job, const SbCell *cell, double seconds, SbSimReport *report)
{
    double deadline = sb_clock_seconds(CLOCK_MONOTONIC) + seconds;
    g_autoptr(SbPool) scratch = sb_pool_new();
    g_autoptr(GError) error = NULL;
    const SbDecodedCell *decoded = decode(scratch, job, cell, &error);
    *report = (SbSimReport){.coverage = decoded ? SB_COVERAGE_DONE : SB_COVERAGE_UNSUPPORTED};
    if (!decoded) {
        report->detail = sb_pool_strdup(pool, error->message);
        return;
    }
    Check check = {pool, report, sb_executed_new(scratch, decoded->kernels, cell->launch_count), deadline};
    if (try_whole_runs(&check, decoded)) {
        g_autoptr(SbCellRun) sample = simulate(decoded, 1, SB_RUN_SAMPLE, deadline, NULL);
        sb_run_blame_atomics(sample, NULL);
        sb_blame_contended_sums(sample->influence);
        collect(&check, sample);
    }
    report->reached = sb_executed_lines(pool, check.executed);
}

SbSimCost sb_sim_estimate(const SbJob *job, const SbCell *cell)
{
    g_autoptr(SbPool) scratch = sb_pool_new();
    const SbDecodedCell *decoded = decode(scratch, job, cell, NULL);
    SbSimCost cost = {0};
    if (!decoded)
        return cost;
    g_autoptr(SbCellRun) run =
        simulate(decoded, 0, SB_RUN_ESTIMATE, sb_clock_seconds(CLOCK_THREAD_CPUTIME_ID) + estimate_seconds, NULL);
    uint64_t buffers = 0, shadows = 0;
    for (size_t i = 0; i < cell->buffer_count; i++)
        buffers += sb_buffer_size(&cell->buffers[i]);
    for (const SbLaunchProgress *progress = run->launches; progress < run->launches + run->launch_count; progress++) {
        /* Where no block has finished, this is a lower bound. */
        uint64_t blocks = MAX(progress->blocks_finished ? progress->blocks_finished : progress->blocks_started, 1);
        double scale = (double)sb_dim_volume(progress->launch->grid) / (double)blocks;
        cost.seconds += progress->seconds * scale * (double)progress->launch->repeat;
        shadows += (uint64_t)MIN((double)progress->memory * scale, (double)(SHADOW_PER_BYTE * buffers));
    }
    cost.memory = 2 * buffers + MIN(shadows, SHADOW_PER_BYTE * buffers);
    return cost;
}
