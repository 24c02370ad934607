#include "program/trace/replays.h"

#include <inttypes.h>

#include "base/types.h"
#include "judge/judge.h"
#include "model/marking.h"
#include "program/trace/cells.h"
#include "program/trace/names.h"

static SbAtomics atomics_of(uint32_t code)
{
    if (code & SB_CODE_FLOAT_ATOMICS)
        return SB_ATOMICS_FLOAT;
    if (!(code & SB_CODE_SEEN))
        return SB_ATOMICS_UNKNOWN;
    if (code & (SB_CODE_SWAP_LOOPS | SB_CODE_TENSOR_REDUCTIONS))
        return SB_ATOMICS_UNTYPED;
    return code & SB_CODE_OTHER_ATOMICS ? SB_ATOMICS_INTEGER : SB_ATOMICS_NONE;
}

const char *sb_distinct_name(SbPool *pool, GHashTable *uses, const char *short_name)
{
    unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(uses, short_name)) + 1;
    g_hash_table_insert(uses, (char *)short_name, GUINT_TO_POINTER(count));
    return count == 1 ? short_name : sb_pool_printf(pool, "%s #%u", short_name, count);
}

SbPolicy sb_kernel_policy(SbPool *pool, const SbTraceJob *job, const char *name)
{
    SbPolicy policy = {0};
    memcpy(policy.required, job->required, sizeof policy.required);
    for (size_t i = 0; i < job->waiver_count; i++)
        if (regexec(job->waivers[i].kernels, name, 0, NULL, 0) == 0)
            *SB_APPEND(pool, policy.waivers, policy.waiver_count) = job->waivers[i].waiver;
    return policy;
}

/* One for each kernel, by its id, with no cells yet. */
static SbVariantResult *start_variants(SbPool *pool, const SbTraceJob *job, const SbLog *log)
{
    static const char ONLY_REPEATED[] =
        "`trace` does not look for stream races, nor races that change no bit; `samebits check` does";
    const char *process = sb_process_text(pool, log);
    const char *experiment = *process ? sb_pool_printf(pool, "%s (%s)", job->program, process) : job->program;
    g_autoptr(GHashTable) uses = g_hash_table_new(g_str_hash, g_str_equal);
    SbVariantResult *variants = SB_NEW(pool, SbVariantResult, log->kernel_count);
    for (size_t id = 1; id < log->kernel_count; id++) {
        const SbKernelFrame *kernel = log->kernels[id];
        const char *name = log->texts[kernel->name];
        SbVariantResult *variant = &variants[id];
        *variant = (SbVariantResult){
            .experiment = experiment,
            .name = name,
            .backend = log->is_simulated ? "sim" : "gpu",
            .policy = sb_kernel_policy(pool, job, name),
            .provenance = job->origin,
            .checks = {.races = SB_CHECK_UNSUPPORTED, .races_detail = ONLY_REPEATED, .plain = SB_CHECK_DONE},
        };
        variant->kernel = (SbKernelFacts){.short_name = sb_distinct_name(pool, uses, sb_short_name(pool, name)),
                                          .library = log->texts[kernel->library],
                                          .atomics = atomics_of(kernel->code),
                                          .launches = kernel->launches,
                                          .replayed = 0};
        SbProvenance *build = &variant->provenance.build;
        *SB_APPEND(pool, build->sources, build->source_count) =
            (SbSetting){"machine code", sb_pool_printf(pool, "%016" PRIx64, kernel->code_hash)};
    }
    return variants;
}

static void note_float_atomics(SbPool *pool, SbVariantResult *variant)
{
    if (variant->kernel.atomics == SB_ATOMICS_FLOAT)
        sb_variant_add_symptom(
            pool, variant,
            (SbSymptom){
                SB_SYMPTOM_HAS_FLOAT_ATOMICS,
                .message =
                    "its code holds floating-point atomics, so other inputs may give other bits from run to run"});
}

/* The index of the first event after the process began to mark regions; 0 if it never did. */
static size_t start_of_regions(const SbLog *log)
{
    for (size_t i = 0; i < log->event_count; i++)
        if (log->events[i]->kind == SB_FRAME_MARKED)
            return i + 1;
    return 0;
}

static void add_unchecked(SbPool *pool, const SbVariantResult *variant, const char *reason, uint64_t launches,
                          SbResult *result)
{
    *SB_APPEND(pool, result->unchecked, result->unchecked_count) =
        (SbUnchecked){variant->experiment, variant->name, variant->kernel.short_name, reason, launches};
}

static void leave_out_unmarked(SbPool *pool, const SbLog *log, SbVariantResult *variants, SbResult *result)
{
    for (size_t id = 1; id < log->kernel_count; id++) {
        const SbKernelFrame *kernel = log->kernels[id];
        variants[id].kernel.launches = kernel->in_regions;
        if (kernel->launches > kernel->in_regions)
            add_unchecked(pool, &variants[id], SB_OUTSIDE_REGIONS, kernel->launches - kernel->in_regions, result);
    }
}

bool sb_has_launches_outside_regions(const SbResult *result)
{
    for (size_t i = 0; i < result->unchecked_count; i++)
        if (strcmp(result->unchecked[i].reason, SB_OUTSIDE_REGIONS) == 0)
            return true;
    return false;
}

static void count_unchecked(SbPool *pool, const SbVariantResult *variant, const char *reason, SbResult *result)
{
    for (SbUnchecked *left = result->unchecked; left < result->unchecked + result->unchecked_count; left++)
        if (left->experiment == variant->experiment && left->variant == variant->name &&
            strcmp(left->reason, reason) == 0) {
            left->launches++;
            return;
        }
    add_unchecked(pool, variant, reason, 1, result);
}

/* What the frames before a replay's own say of it. */
typedef struct {
    const SbOutputFrame **outputs;
    bool *is_unread; /* by output */
    size_t count, unread_count;
    bool next_is_unread, nodes_varied;
} Preamble;

/* If nothing of a launch is used, as in a benchmark, there is no telling its workspace from its result. */
static bool is_unread(const SbLog *log, const SbWorkspaceFrame *fate)
{
    return !fate->may_be_read && fate->launch_is_used && (fate->is_gone || log->whole);
}

static bool is_named_workspace(const SbTraceJob *job, const char *kernel, const char *output)
{
    for (size_t i = 0; i < job->workspace_count; i++)
        if (strcmp(job->workspaces[i].output, output) == 0 &&
            regexec(job->workspaces[i].kernels, kernel, 0, NULL, 0) == 0)
            return true;
    return false;
}

static bool is_rounding(const SbOutputFrame *output, const SbVariantResult *variant)
{
    return variant->kernel.atomics >= SB_ATOMICS_UNTYPED && sb_type_is_float(output->type) &&
           output->totals.sums.outside == 0;
}

static bool only_rounds(const Preamble *preamble, const SbVariantResult *variant)
{
    for (size_t i = 0; i < preamble->count; i++)
        if (!is_rounding(preamble->outputs[i], variant))
            return false;
    return true;
}

static void add_replay(SbPool *pool, const SbTraceJob *job, const SbLog *log, const SbReplayFrame *replay,
                       Preamble *preamble, SbVariantResult *variant, SbResult *result)
{
    /* Later nodes may make much of one node's rounding, which is no more a fault than it is outside a graph. */
    if (preamble->nodes_varied && !only_rounds(preamble, variant)) {
        count_unchecked(pool, variant, "the graph varied, and its kernels were judged one by one in its place", result);
        return;
    }
    size_t kept = 0;
    for (size_t i = 0; i < preamble->count; i++) {
        const char *name = sb_output_frame_name(pool, log, preamble->outputs[i]);
        const char *how = is_named_workspace(job, variant->name, name) ? "as --workspace says"
                          : preamble->is_unread[i] && !is_rounding(preamble->outputs[i], variant)
                              ? "since nothing read it"
                              : NULL;
        if (how)
            count_unchecked(
                pool, variant,
                sb_pool_printf(pool, "%s" SB_IS_A_WORKSPACE "%s (the other outputs were checked)", name, how), result);
        else
            preamble->outputs[kept++] = preamble->outputs[i];
    }
    sb_cells_add_replay(pool, log, replay, preamble->outputs, kept, kept < preamble->count, variant);
}

static void note_tuning(SbPool *pool, SbVariantResult *variant)
{
    sb_variant_add_symptom(
        pool, variant,
        (SbSymptom){SB_SYMPTOM_IS_TUNED, .message = "an autotuner seems to choose its configuration: the program "
                                                    "timed several on the same arguments"});
}

SbVariantResult *sb_replayed_variants(SbPool *pool, const SbTraceJob *job, const SbLog *log, SbResult *result)
{
    SbVariantResult *variants = start_variants(pool, job, log);
    Preamble preamble = {0};
    size_t first = start_of_regions(log);
    if (first > 0)
        leave_out_unmarked(pool, log, variants, result);
    for (size_t i = 0; i < log->event_count; i++) {
        SbFrameKind kind = log->events[i]->kind;
        if (i < first && kind != SB_FRAME_FAULT && kind != SB_FRAME_TUNED)
            continue;
        const void *event = log->events[i];
        const SbSkippedFrame *skipped = event;
        const SbReplayFrame *replay = event;
        if (kind == SB_FRAME_NODES_VARIED) {
            preamble.nodes_varied = true;
        } else if (kind == SB_FRAME_WORKSPACE) {
            preamble.next_is_unread = is_unread(log, event);
        } else if (kind == SB_FRAME_OUTPUT) {
            *SB_APPEND(pool, preamble.outputs, preamble.count) = event;
            *SB_APPEND(pool, preamble.is_unread, preamble.unread_count) = preamble.next_is_unread;
            preamble.next_is_unread = false;
        } else if (kind == SB_FRAME_REPLAY) {
            add_replay(pool, job, log, replay, &preamble, &variants[replay->kernel], result);
            preamble = (Preamble){0};
        } else if (kind == SB_FRAME_FAULT && !(job->was_interrupted && log->is_simulated)) {
            /* An interruption fails the simulator's launch. It reports real faults by itself. */
            sb_cells_add_fault(pool, log, event, &variants[replay->kernel]);
        } else if (kind == SB_FRAME_SKIPPED) {
            add_unchecked(pool, &variants[skipped->kernel], log->texts[skipped->reason], skipped->launches, result);
        } else if (kind == SB_FRAME_TUNED) {
            note_tuning(pool, &variants[((const SbTunedFrame *)event)->kernel]);
        }
    }
    for (SbVariantResult *variant = variants + 1; variant < variants + log->kernel_count; variant++)
        if (variant->cell_count > 0)
            note_float_atomics(pool, variant);
    return variants;
}

static void add_process(SbPool *pool, const SbTraceJob *job, const SbLog *log, SbResult *result)
{
    SbVariantResult *variants = sb_replayed_variants(pool, job, log, result);
    for (SbVariantResult *variant = variants + 1; variant < variants + log->kernel_count; variant++)
        if (variant->cell_count > 0) {
            sb_judge(pool, variant);
            *SB_APPEND(pool, result->kernels, result->kernel_count) = *variant;
        }
}

void sb_log_problems(SbPool *pool, const SbLog *log, SbResult *result)
{
    for (size_t j = 0; j < log->event_count; j++)
        if (log->events[j]->kind == SB_FRAME_PROBLEM)
            sb_result_problem(pool, result, "%s", log->texts[((const SbProblemFrame *)log->events[j])->message]);
    if (log->cut)
        sb_result_problem(pool, result,
                          "the tracer's log is cut short: the disk was full, or the program left launches unfinished");
}

void sb_log_set_problems(SbPool *pool, const SbLogSet *set, SbResult *result)
{
    uint64_t launches = 0;
    for (size_t i = 0; i < set->count; i++) {
        const SbLog *log = set->logs[i];
        sb_log_problems(pool, log, result);
        for (size_t id = 1; id < log->kernel_count; id++)
            launches += log->kernels[id]->launches;
    }
    if (launches == 0)
        sb_result_problem(pool, result,
                          "no kernel launch was seen; a program that clears its environment, or starts a container, "
                          "loses the tracer");
}

SbResult sb_replays_result(SbPool *pool, const SbTraceJob *job, const SbLogSet *set)
{
    SbResult result = {0};
    bool is_simulated = set->count > 0 && set->logs[0]->is_simulated;
    if (!job->was_interrupted || !is_simulated)
        sb_log_set_problems(pool, set, &result);
    for (size_t i = 0; i < set->count; i++)
        add_process(pool, job, set->logs[i], &result);
    if (job->was_interrupted)
        sb_result_problem(pool, &result, "interrupted; the rest of the program was not traced");
    if (result.kernel_count + result.problem_count == 0)
        sb_result_problem(pool, &result, "%s",
                          sb_has_launches_outside_regions(&result) ? "no launch in a marked region could be replayed"
                          : result.unchecked_count                 ? "no launch could be replayed"
                                                                   : "no launch was chosen; see --kernel and --skip");
    return result;
}
