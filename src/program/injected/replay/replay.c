#include "program/injected/replay/replay.h"

#include "program/injected/gate.h"
#include "program/injected/program/launch_arguments.h"
#include "program/injected/replay/nodes.h"
#include "program/injected/replay/outputs.h"
#include "program/injected/replay/safety.h"
#include "program/injected/replay/tuning.h"
#include "program/injected/scratch.h"

enum {
    MOST_SHAPES = 32,      /* of one kernel: where every batch has its own size, there is no end to them */
    REFUSALS_A_REPLAY = 3, /* what stood in the way of one launch may not in the next */
};

static const char THREADS[] = "another thread's call into the driver did not return within the --timeout";

/* The launches of one function and shape. Functions may share a name, as Triton's specialisations do. */
typedef struct {
    uint64_t seen, replayed, refused;
} Quota;

/* Of the thread that owns the gate. */
static struct {
    const SbTracedLaunch *launch;
    Quota *quota;
    SbRuns runs;
    uint64_t printed;
} replay;

static Quota *quota_of(const SbTracedLaunch *launch)
{
    static SbMap quotas;
    struct {
        const void *code;
        SbKernelId kernel;
        SbLaunchShape shape;
        uint64_t marking;
    } key = {launch->function ? (const void *)launch->function : launch->graph, launch->kernel->id, launch->shape,
             launch->marking};
    Quota *quota = sb_map_find(&quotas, &key, sizeof key);
    if (quota || launch->kernel->shape_counts[launch->marking] == MOST_SHAPES)
        return quota;
    launch->kernel->shape_counts[launch->marking]++;
    return sb_map_get(&quotas, &key, sizeof key, sizeof *quota);
}

/* NULL if the launch is not chosen. */
static Quota *choose(const SbTracedLaunch *launch)
{
    static bool has_regions;
    if (!has_regions && launch->marking != SB_UNMARKED)
        sb_log_add(&(SbFrame){0}, SB_FRAME_MARKED, sizeof(SbFrame));
    has_regions |= launch->marking != SB_UNMARKED;
    if (!launch->kernel->wanted || launch->marking == SB_MARKED_OUTSIDE)
        return NULL;
    const char *reason = sb_never_safe(launch);
    Quota *quota = reason ? NULL : quota_of(launch);
    if (!quota) {
        sb_kernel_skip(launch->kernel, reason ? reason : "only its first 32 launch shapes are replayed");
        return NULL;
    }
    bool due = quota->seen++ >= sb_settings.skip && quota->replayed < sb_settings.count &&
               quota->refused < REFUSALS_A_REPLAY * sb_settings.count;
    return due ? quota : NULL;
}

static void finish(const SbTracedLaunch *launch, Quota *quota, const char *refusal)
{
    if (refusal)
        sb_kernel_skip(launch->kernel, refusal);
    ++*(refusal ? &quota->refused : &quota->replayed);
    sb_runs_clear(&replay.runs);
    replay.launch = NULL;
    /* Code, stacks, arrays and other processes need memory too, and do not ask us for it. */
    sb_scratch_make_room(launch->context, sb_scratch_held(launch->context) / 2);
}

/* These return why the launch is left alone, or NULL. */
static const char *prepare(const SbTracedLaunch *launch)
{
    const SbTracedArguments *arguments = sb_launch_arguments(launch);
    const char *reason = sb_unsafe_now(launch, arguments);
    if (reason)
        return reason;
    SbIdleWait wait = sb_context_wait_idle(launch->context, NULL);
    if (wait != SB_IDLE)
        return sb_idle_wait_reason(wait);
    replay.printed = sb_printed_mark(launch);
    /* A graph may be run again node by node, and their snapshots need the scratch memory to themselves. */
    replay.runs.map.is_coarse = !launch->graph;
    bool mapped = sb_memory_map_make(&replay.runs.map, launch->context, arguments);
    return sb_runs_refusal(mapped ? sb_runs_snapshot(&replay.runs) : SB_RUNS_FAILED);
}

void sb_replay_before(const SbTracedLaunch *launch)
{
    Quota *quota = choose(launch);
    sb_tuning_see(launch);
    if (!quota)
        return;
    if (!sb_gate_own()) {
        sb_kernel_skip(launch->kernel, THREADS);
        quota->refused++;
        return;
    }
    const char *refusal = prepare(launch);
    replay.launch = launch;
    replay.quota = quota;
    if (refusal)
        finish(launch, quota, refusal);
}

static const char *repeat(const SbTracedLaunch *launch)
{
    SbRuns *runs = &replay.runs;
    SbRunsOutcome outcome = sb_runs_repeat(runs, launch, sb_settings.runs);
    if (outcome == SB_RUNS_FAULTED) {
        sb_fault_log(&replay.runs, launch, runs->fault);
        return NULL;
    }
    /* With no room for another, fewer runs will do if they have shown a difference. */
    if (sb_runs_refusal(outcome) && !(outcome == SB_RUNS_NO_ROOM && sb_runs_varied(runs)))
        return sb_runs_refusal(outcome);
    bool explained = false;
    if (launch->graph && outcome == SB_RUNS_DONE && sb_runs_varied(runs) && !sb_nodes_replay(runs, launch, &explained))
        return sb_runs_refusal(SB_RUNS_FAILED);
    if (explained)
        sb_log_add(&(SbFrame){0}, SB_FRAME_NODES_VARIED, sizeof(SbFrame));
    sb_outputs_log(runs, launch, !launch->graph);
    return NULL;
}

static const char *conclude(const SbTracedLaunch *launch)
{
    if (sb_gate_bypassed())
        return THREADS;
    CUresult fault;
    SbIdleWait wait = sb_context_wait_idle(launch->context, &fault);
    if (wait == SB_FAULTED) {
        sb_fault_log(&replay.runs, launch, fault);
        return NULL;
    }
    launch->kernel->waits = wait != SB_IDLE;
    if (launch->kernel->waits)
        return sb_never_safe(launch);
    if (sb_printed_mark(launch) != replay.printed)
        return "it prints, and would have printed again";
    return repeat(launch);
}

void sb_replay_after(const SbTracedLaunch *launch, CUresult result)
{
    if (replay.launch == launch)
        finish(launch, replay.quota, result == CUDA_SUCCESS ? conclude(launch) : "the driver refused the launch");
}

/* These only have to pass the gate. */
const SbHook sb_replay_hooks[] = {
    {"cuMemcpy*", NULL, NULL, SB_HOOK_PLAIN},
    {"cuMemset*", NULL, NULL, SB_HOOK_PLAIN},
    {"cuMemBatchDecompressAsync", NULL, NULL, SB_HOOK_PLAIN},
    {"cuMemDiscard*", NULL, NULL, SB_HOOK_PLAIN},
    {"cuStreamWriteValue*", NULL, NULL, SB_HOOK_PLAIN},
    {"cuStreamWaitValue*", NULL, NULL, SB_HOOK_PLAIN},
    {"cuStreamBatchMemOp", NULL, NULL, SB_HOOK_PLAIN},
    {"cuLaunchHostFunc", NULL, NULL, SB_HOOK_PLAIN},
    {"cuStreamAddCallback", NULL, NULL, SB_HOOK_PLAIN},
    {"cuGraphics*", NULL, NULL, SB_HOOK_PLAIN},
    {0},
};
