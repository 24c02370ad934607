#include "program/trace/replays.h"

#include <inttypes.h>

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

static void add_process(SbPool *pool, const SbTraceJob *job, const SbLog *log, SbResult *result)
{
    SbVariantResult *variants = start_variants(pool, job, log);
    g_autoptr(GPtrArray) outputs = g_ptr_array_new();
    size_t first = start_of_regions(log);
    if (first > 0)
        leave_out_unmarked(pool, log, variants, result);
    for (size_t i = 0; i < log->event_count; i++) {
        if (i < first && log->events[i]->kind != SB_FRAME_FAULT)
            continue;
        const void *event = log->events[i];
        const SbSkippedFrame *skipped = event;
        const SbReplayFrame *replay = event;
        if (log->events[i]->kind == SB_FRAME_OUTPUT) {
            g_ptr_array_add(outputs, (void *)event);
        } else if (log->events[i]->kind == SB_FRAME_REPLAY) {
            sb_cells_add_replay(pool, log, replay, (const SbOutputFrame **)outputs->pdata, outputs->len,
                                &variants[replay->kernel]);
            g_ptr_array_set_size(outputs, 0);
        } else if (log->events[i]->kind == SB_FRAME_FAULT && !(job->was_interrupted && log->is_simulated)) {
            /* An interruption fails the simulator's launch. It reports real faults by itself. */
            sb_cells_add_fault(pool, log, event, &variants[replay->kernel]);
        } else if (log->events[i]->kind == SB_FRAME_SKIPPED) {
            add_unchecked(pool, &variants[skipped->kernel], log->texts[skipped->reason], skipped->launches, result);
        }
    }
    for (SbVariantResult *variant = variants + 1; variant < variants + log->kernel_count; variant++)
        if (variant->cell_count > 0) {
            note_float_atomics(pool, variant);
            sb_judge(pool, variant);
            *SB_APPEND(pool, result->kernels, result->kernel_count) = *variant;
        }
}

void sb_log_set_problems(SbPool *pool, const SbLogSet *set, SbResult *result)
{
    uint64_t launches = 0;
    for (size_t i = 0; i < set->count; i++) {
        const SbLog *log = set->logs[i];
        for (size_t j = 0; j < log->event_count; j++)
            if (log->events[j]->kind == SB_FRAME_PROBLEM)
                sb_result_problem(pool, result, "%s", log->texts[((const SbProblemFrame *)log->events[j])->message]);
        if (log->cut)
            sb_result_problem(
                pool, result,
                "the tracer's log is cut short: the disk was full, or the program left launches unfinished");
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
