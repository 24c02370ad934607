#include "program/monitor/checks/replays.h"

#include "program/injected/replay/outputs.h"
#include "program/monitor/checks/handover.h"
#include "program/monitor/checks/poison.h"
#include "program/monitor/checks/races.h"
#include "program/monitor/checks/run.h"

/* The program's own run is the first. */
enum { PLAIN_RUNS = 3, LONGEST_CHECKED_SECONDS = 1 };

static struct {
    const SbCheckedLaunch *checked;
    SbRaceSearch *search; /* NULL if all runs are plain */
} current;

static CUresult run_next(const SbTracedLaunch *launch)
{
    const SbCheckedLaunch *checked = current.checked;
    size_t index = checked->runs.runs.count;
    if (index >= PLAIN_RUNS && sb_race_search_wants_run(current.search, index - PLAIN_RUNS))
        return sb_race_search_run(current.search, index - PLAIN_RUNS);
    return sb_patch(launch->context, checked->kernel->module, SB_PATCH_NOTHING)
               ? checked->launch->repeat(checked->launch)
               : CUDA_ERROR_UNKNOWN;
}

/* Returns why the runs are worth nothing, or NULL. */
static const char *repeat(SbCheckedLaunch *checked, SbRaceSearch *search)
{
    SbTracedLaunch varied = *checked->launch;
    varied.repeat = run_next;
    current.checked = checked;
    current.search = search;
    SbRunsOutcome outcome = sb_runs_repeat(&checked->runs, &varied, PLAIN_RUNS + (search ? SB_RACE_SEARCH_RUNS : 0));
    current.checked = NULL;
    current.search = NULL;
    /* The patches may be to blame, and so this is no verdict on the kernel. */
    if (outcome == SB_RUNS_FAULTED && checked->kernel->module->patch_set != SB_PATCH_NOTHING)
        sb_log_problem("%s faulted in a replay with the checks in it, though not in the program's own run, and that "
                       "has ended the program's use of the GPU; --kernel can leave it out",
                       checked->launch->function->name);
    else if (outcome == SB_RUNS_FAULTED)
        sb_tell_fault(checked, checked->runs.fault);
    if (outcome == SB_RUNS_FAULTED)
        return "a replay of it faulted";
    if (search && search->was_cut_short)
        return "a replay of it took too long with the checks in it";
    return outcome == SB_RUNS_UNRESTORABLE ? sb_runs_refusal(SB_RUNS_NO_ROOM) : sb_runs_refusal(outcome);
}

static void check_races(SbCheckedLaunch *checked)
{
    SbRaceSearch search;
    checked->kernel->spent.race_checks++;
    if (!checked->no_replay && checked->seconds > LONGEST_CHECKED_SECONDS && !sb_settings.takes_every_launch) {
        sb_monitored_skip(checked->kernel,
                          "it takes over a second when patched, so only --every-launch looks for races within it");
        checked->checks_races = false;
        return;
    }
    if (!checked->no_replay)
        checked->no_replay =
            sb_race_search_begin(&search, checked) ? repeat(checked, &search) : sb_runs_refusal(SB_RUNS_NO_ROOM);
    if (checked->no_replay) {
        sb_tell_seen(checked->kernel->id, 0, (SbObservation){SB_SEEN_UNREPLAYED, .count = 1}, checked->no_replay);
        return;
    }
    sb_outputs_log(&checked->runs, checked->launch, !checked->request.graph_stack);
    /* The simulator knows the fences, so its word stands in place of ours. */
    checked->has_defect = sb_race_search_has_defect(&search);
    if (!sb_hand_over(checked))
        sb_race_search_tell(&search);
}

static bool is_foreign(const SbCheckedLaunch *checked, uint64_t start, uint64_t end)
{
    const SbMemoryMap *map = &checked->runs.map;
    for (const SbDeviceSpan *span = map->spans + map->own_count; span < map->spans + map->count; span++)
        if (span->address < end && start < span->address + span->size)
            return true;
    return false;
}

/* A loader's thread fills pinned memory all the time. What a launch moves through a tensor map is not in its footprint,
 * but the map's address is among its arguments. */
static bool avoids_foreign(const SbCheckedLaunch *checked)
{
    const SbMemoryMap *map = &checked->runs.map;
    const SbLaunchFootprint *footprint = &checked->footprint;
    bool avoids = !footprint->is_partial && !sb_contexts->next;
    for (const SbDeviceSpan *span = map->spans + map->own_count; span < map->spans + map->count && avoids; span++)
        avoids = !sb_intervals_find(&footprint->read, span->address, span->address + span->size) &&
                 !sb_intervals_find(&footprint->written, span->address, span->address + span->size);
    SB_EACH (pointer, &checked->arguments->pointers)
        avoids = avoids && !(checked->kernel->instructions.traits & (SB_IS_TENSOR_READ | SB_IS_TENSOR_WRITE) &&
                             is_foreign(checked, pointer->address, pointer->address + 1));
    return avoids;
}

void sb_check_by_replays(SbCheckedLaunch *checked)
{
    checked->runs.avoids_foreign = !checked->no_replay && avoids_foreign(checked);
    SbPoisonPlan plan = sb_poison_plan(checked);
    if (checked->checks_races)
        check_races(checked);
    if (!checked->checks_races && !checked->no_replay && sb_poison_is_needed(&plan))
        checked->no_replay = repeat(checked, NULL);
    sb_poison_carry_out(checked, &plan);
}
