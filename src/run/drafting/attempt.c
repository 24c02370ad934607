#include "run/drafting/attempt.h"

#include <math.h>

#include "base/interrupt.h"
#include "experiment/compile/compile.h"
#include "experiment/draft/text.h"
#include "experiment/plan/inputs.h"
#include "experiment/plan/plan.h"
#include "sim/run.h"
#include "sim/sim.h"
#include "sim/unused_reads.h"

/* A step is one instruction of one warp. The limits keep a draft quick to run a few hundred times. */
enum { MOST_STEPS = 1 << 22, MOST_ELEMENTS = 1 << 21, MOST_MEMORY = 1 << 30 };

/* What a fault says of the size that something needs. */
typedef struct {
    const char *buffer; /* NULL for dynamic shared memory */
    uint64_t size, needed, limit;
} Overrun;

bool sb_trial_is_over(const SbTrialBudget *budget)
{
    return sb_interrupted() || sb_clock_seconds(SB_TRIAL_CLOCK) >= budget->deadline;
}

static const SbExperiment *parse_draft(SbPool *pool, const SbDraftExperiment *draft, GError **error)
{
    char *text = sb_draft_text(draft);
    g_autoptr(GBytes) bytes = g_bytes_new_take(text, strlen(text));
    return sb_pool_own(pool, sb_experiment_parse("draft", bytes, error), (GDestroyNotify)sb_experiment_free);
}

void sb_attempt_prepare(const SbDraftExperiment *draft)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbDevice device = sb_sim_device();
    SbDraftExperiment widest = *draft;
    widest.guesses = SB_NEW(pool, const SbGuess *, draft->guess_count);
    for (size_t i = 0; i < draft->guess_count; i++) {
        SbGuess *guess = sb_guess_copy(pool, draft->guesses[i]);
        guess->other_blocks_work = true;
        widest.guesses[i] = guess;
    }
    const SbExperiment *experiment = parse_draft(pool, &widest, NULL);
    SbJob **jobs = SB_NEW(pool, SbJob *, draft->guess_count);
    GError **errors = SB_NEW(pool, GError *, draft->guess_count);
    size_t count = 0;
    for (size_t i = 0; experiment && i < draft->guess_count; i++) {
        jobs[count] = sb_plan(pool, experiment, i, &(SbOverrides){0}, &device, NULL);
        count += jobs[count] != NULL;
    }
    sb_compile_jobs(pool, jobs, count, &device, errors);
    /* Each attempt meets its own error again. */
    for (size_t i = 0; i < count; i++)
        g_clear_error(&errors[i]);
}

const char *sb_attempt_finding_text(SbPool *pool, const SbFinding *finding)
{
    g_autoptr(GString) text = g_string_new(sb_cause_names[finding->cause]);
    for (size_t i = 0; i < finding->site_count; i++) {
        const SbSite *site = &finding->sites[i];
        if (site->line > 0 && (i == 0 || site->line != site[-1].line))
            g_string_append_printf(text, " %s %s:%d", i ? "and" : "at", sb_file_name(pool, site->file), site->line);
    }
    return sb_pool_printf(pool, "%s (%.*s)", text->str, (int)strcspn(finding->message, "\n"), finding->message);
}

static void keep_outputs(SbAttempt *attempt, const SbCellRun *run)
{
    const SbCell *cell = run->decoded->cell;
    const void **data = sb_run_keep_outputs(attempt->pool, run);
    for (size_t i = 0; data && i < cell->buffer_count; i++) {
        SbAttemptOutput output = {sb_pool_strdup(attempt->pool, cell->buffers[i].name), run->written[i], data[i],
                                  cell->buffers[i].type, cell->buffers[i].output_count};
        *SB_APPEND(attempt->pool, attempt->outputs, attempt->output_count) = output;
        for (uint64_t at = 0; sb_type_is_float(output.type) && at < output.count; at++)
            attempt->has_nan |= isnan(sb_element_value(output.type, sb_element_get(output.type, output.data, at)));
    }
}

static Overrun find_overrun(SbPool *pool, const SbCell *cell, const SbRunState *state)
{
    for (size_t i = 0; state->short_buffer && i < cell->buffer_count; i++) {
        const SbBuffer *buffer = &cell->buffers[i];
        if (strcmp(buffer->name, state->short_buffer) == 0)
            return (Overrun){sb_pool_strdup(pool, buffer->name), sb_buffer_size(buffer), state->needed_size,
                             buffer->symbol ? 0 : (uint64_t)MOST_ELEMENTS * sb_type_info(buffer->type)->size};
    }
    uint32_t taken = cell->code->kernels[cell->launches->kernel].static_shared;
    return (Overrun){NULL, cell->launches->shared, state->needed_size, sb_sim_device().shared_limit - taken};
}

static void take_findings(SbAttempt *attempt, const SbCellRun *run)
{
    SbFindings all = {0};
    sb_run_collect(attempt->pool, run, &all);
    for (size_t i = 0; i < all.count; i++) {
        const SbFinding *finding = &all.items[i];
        if (!finding->note && sb_cause_kind(finding->cause) == SB_KIND_DEFECT)
            sb_findings_add(attempt->pool, &attempt->defects, finding);
        if (!finding->note && sb_cause_kind(finding->cause) == SB_KIND_FAULT) {
            attempt->end = finding->cause == SB_CAUSE_UNSUPPORTED ? SB_ATTEMPT_IMPOSSIBLE : SB_ATTEMPT_STOPPED;
            attempt->problem = sb_attempt_finding_text(attempt->pool, finding);
        }
    }
}

static Overrun simulate(SbAttempt *attempt, const SbDecodedCell *decoded, double deadline)
{
    SbRunRequest request = {.extent = SB_RUN_WHOLE,
                            .checks = true,
                            .clock = SB_TRIAL_CLOCK,
                            .deadline = deadline,
                            .memory_limit = MOST_MEMORY,
                            .most_steps = MOST_STEPS};
    g_autoptr(SbCellRun) run = sb_cell_run(decoded, &request);
    const SbRunState *state = &run->device->state;
    attempt->end = SB_ATTEMPT_ENDED;
    if (state->status == SB_RUNNING) {
        sb_excuse_unused_reads(run, NULL);
        keep_outputs(attempt, run);
    } else if (state->status == SB_EXHAUSTED) {
        attempt->end = SB_ATTEMPT_STOPPED;
        attempt->problem = sb_pool_printf(attempt->pool, "a run past the trial's limit on %s", state->exhaustion);
    }
    take_findings(attempt, run);
    if (state->status == SB_ABANDONED && attempt->defects.count == 0) {
        attempt->end = SB_ATTEMPT_STOPPED;
        attempt->problem = "a run that the simulator gave up on";
    }
    attempt->coverage = *sb_executed_lines(attempt->pool, run->executed);
    for (size_t i = 0; i < attempt->coverage.line_count; i++)
        attempt->missed_lines += !attempt->coverage.lines[i].ran;
    attempt->blocks = sb_dim_volume(decoded->cell->launches->grid);
    attempt->steps = state->steps;
    return find_overrun(attempt->pool, decoded->cell, state);
}

static bool fits_trial(const SbCell *cell, GError **error)
{
    for (size_t i = 0; i < cell->buffer_count; i++)
        if (cell->buffers[i].count > MOST_ELEMENTS)
            return sb_fail(error, SB_NOWHERE, "%s would have more than %d elements", cell->buffers[i].name,
                           MOST_ELEMENTS);
    return true;
}

static SbJob *make_job(SbPool *pool, const SbTrialBudget *budget, const SbGuess *guess, GError **error)
{
    SbDraftExperiment alone = *budget->draft;
    alone.guesses = &guess;
    alone.guess_count = 1;
    SbDevice device = sb_sim_device();
    SbOverrides overrides = {.blocks = sb_block_text(pool, sb_guess_block(guess))};
    const SbExperiment *experiment = parse_draft(pool, &alone, error);
    SbJob *job = experiment ? sb_plan(pool, experiment, 0, &overrides, &device, error) : NULL;
    if (!job || !fits_trial(sb_first_cell(job), error))
        return NULL;
    sb_compile_jobs(pool, &job, 1, &device, error);
    return *error ? NULL : job;
}

/* The draft's lines are not those that the user will see. */
static const char *without_place(SbPool *pool, const char *message)
{
    g_autoptr(GRegex) place = g_regex_new("^draft(:\\d+)?: |\\n.*", G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    return sb_pool_own(pool, g_regex_replace_literal(place, message, -1, 0, "", 0, NULL), g_free);
}

static Overrun attempt_once(SbAttempt *attempt, const SbTrialBudget *budget)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autoptr(GError) error = NULL;
    Overrun overrun = {0};
    if (!sb_guess_has_output(attempt->guess)) {
        attempt->problem = "the kernel writes no buffer that could be an output";
        return overrun;
    }
    SbJob *job = make_job(pool, budget, attempt->guess, &error);
    if (job && job->failures.count > 0) {
        attempt->problem = sb_attempt_finding_text(attempt->pool, job->failures.items);
        return overrun;
    }
    bool is_valid = job && sb_inputs_load(job, &error);
    SbImage *image = is_valid ? sb_image_new(pool, sb_first_cell(job)->code, &error) : NULL;
    const SbDecodedCell *decoded = image ? sb_decode_cell(pool, image, job, sb_first_cell(job), &error) : NULL;
    if (decoded) {
        overrun = simulate(attempt, decoded, budget->deadline);
    } else {
        attempt->end =
            is_valid || strstr(error->message, " has no kernel ") ? SB_ATTEMPT_IMPOSSIBLE : SB_ATTEMPT_REFUSED;
        attempt->problem = without_place(attempt->pool, error->message);
    }
    if (job)
        sb_inputs_release(job);
    return overrun;
}

/* By powers of two, so that a few runs suffice, but never past the limit. */
static bool grow(SbGuess *guess, Overrun overrun)
{
    uint64_t *factor = !overrun.buffer && guess->shared ? &guess->shared_factor : NULL;
    for (size_t i = 0; overrun.buffer && i < guess->buffer_count; i++)
        if (strcmp(guess->buffers[i].name, overrun.buffer) == 0)
            factor = &guess->buffers[i].factor;
    if (!factor || overrun.size == 0 || overrun.needed <= overrun.size || overrun.needed > overrun.limit)
        return false;
    uint64_t unit = overrun.size / *factor, grown = *factor;
    while (grown * unit < overrun.needed)
        grown *= 2;
    *factor = MIN(grown, overrun.limit / unit);
    return *factor * unit >= overrun.needed;
}

SbAttempt *sb_attempt(const SbTrialBudget *budget, const SbGuess *guess, bool grows)
{
    SbPool *pool = sb_pool_new();
    SbAttempt *attempt = SB_NEW(pool, SbAttempt, 1);
    for (SbGuess *grown = sb_guess_copy(pool, guess); grown;) {
        *attempt = (SbAttempt){.pool = pool, .guess = grown};
        Overrun overrun = attempt_once(attempt, budget);
        grown = sb_guess_copy(pool, grown);
        if (!grows || sb_trial_is_over(budget) || !grow(grown, overrun))
            grown = NULL;
    }
    return attempt;
}

void sb_attempt_free(SbAttempt *attempt)
{
    sb_pool_free(attempt->pool);
}

/* Floats agree if half of their digits do, measured against the largest. */
static bool outputs_agree(SbAttemptOutput a, SbAttemptOutput b)
{
    if (!sb_type_is_float(a.type))
        return memcmp(a.data, b.data, a.count * sb_type_info(a.type)->size) == 0;
    double largest = 0, difference = 0;
    for (uint64_t i = 0; i < a.count; i++) {
        double x = sb_element_value(a.type, sb_element_get(a.type, a.data, i));
        double y = sb_element_value(b.type, sb_element_get(b.type, b.data, i));
        if (isnan(x) != isnan(y))
            return false;
        largest = isfinite(x) ? fmax(largest, fabs(x)) : largest;
        difference = fmax(difference, fabs(x - y));
    }
    return difference <= ldexp(largest, -(int)sb_type_info(a.type)->fraction_bits / 2);
}

bool sb_attempts_agree(const SbAttempt *a, const SbAttempt *b)
{
    for (size_t i = 0; i < MIN(a->output_count, b->output_count); i++)
        if (a->outputs[i].data && a->outputs[i].count == b->outputs[i].count &&
            !outputs_agree(a->outputs[i], b->outputs[i]))
            return false;
    return true;
}
