#include "program/injected/replay/runs.h"

#include <stdlib.h>

/* If the arguments lead to all but this many bytes, every run looks at everything. */
enum { SMALL_REST = 1 << 30 };
/* Host memory is slow to hash, so more than this is looked at only after the first run and the last. */
enum { FEW_WATCHED_SPANS = 256 };

/* Of the own spans. */
typedef enum { POINTED, ALL } Scope;

static bool changed_unkept_memory(const SbRuns *runs)
{
    for (size_t i = 0; i < runs->map.own_count && runs->partial; i++)
        if (runs->before[i].copy == SB_NOT_KEPT && runs->map.hashes[i] != runs->before[i].hash)
            return true;
    return false;
}

static bool differs(const SbMemoryMap *map, const SbKeptSpan *image, size_t first, size_t end)
{
    while (first < end && map->hashes[first] == image[first].hash)
        first++;
    return first < end;
}

static size_t count_in(const SbMemoryMap *map, Scope scope)
{
    return scope == POINTED ? map->pointed_count : map->own_count;
}

/* After a run. What has changed is always in narrow spans afterwards. */
static bool look_at(SbRuns *runs, Scope scope)
{
    SbMemoryMap *map = &runs->map;
    return sb_memory_map_hash(map, 0, count_in(map, scope)) &&
           (!map->is_coarse || !differs(map, runs->before, map->pointed_count, count_in(map, scope)) ||
            sb_snapshot_refine(runs));
}

static SbRunsOutcome keep_first_run(SbRuns *runs)
{
    SbMemoryMap *map = &runs->map;
    if (!look_at(runs, ALL))
        return SB_RUNS_FAILED;
    runs->after = sb_duplicate(runs->before, map->own_count * sizeof *runs->before);
    bool room = !changed_unkept_memory(runs);
    for (size_t i = 0; i < map->own_count && room; i++)
        room = map->hashes[i] == runs->before[i].hash || sb_keep_span(map, i, &runs->after[i]);
    return sb_finish_keeping(map, room);
}

static SbRunsOutcome keep_later_run(SbRuns *runs, Scope scope)
{
    SbMemoryMap *map = &runs->map;
    if (!look_at(runs, scope))
        return SB_RUNS_FAILED;
    SbRun run = {0};
    bool room = true, unrestorable = changed_unkept_memory(runs);
    for (size_t i = 0; i < count_in(map, scope) && room; i++) {
        if (map->hashes[i] == runs->after[i].hash)
            continue;
        if (unrestorable)
            *SB_PUSH(&run) = (SbKeptSpan){i, map->hashes[i], SB_NOT_KEPT};
        else
            room = sb_keep_span(map, i, SB_PUSH(&run));
    }
    if (room)
        *SB_PUSH(&runs->runs) = run;
    else
        free(run.items);
    return unrestorable ? SB_RUNS_UNRESTORABLE : sb_finish_keeping(map, room);
}

/* Puts back the spans where their hashes say that they differ, and checks what arrived. */
static bool restore(SbMemoryMap *map, const SbKeptSpan *image, Scope scope)
{
    size_t count = count_in(map, scope);
    for (size_t i = 0; i < count; i++)
        if (map->hashes[i] != image[i].hash)
            sb_memory_map_queue_move((SbDeviceSpan){map->spans[i].address, image[i].copy, map->spans[i].size});
    const uint64_t *arrived;
    if (!sb_memory_map_move(map, &arrived))
        return false;
    bool restored = true;
    for (size_t i = 0; i < count; i++)
        if (map->hashes[i] != image[i].hash) {
            map->hashes[i] = *arrived++;
            restored &= map->hashes[i] == image[i].hash;
        }
    if (!restored)
        sb_log_problem("memory could not be put back after a replay, so the program's results cannot be trusted");
    return restored;
}

static void forget_runs(SbRuns *runs)
{
    SB_EACH (run, &runs->runs)
        free(run->items);
    runs->runs.count = 0;
}

static bool foreign_is_unchanged(SbRuns *runs)
{
    SbDigest now;
    if (runs->avoids_foreign)
        return true;
    return sb_memory_map_foreign_digest(&runs->map, &now) && memcmp(&now, &runs->foreign, sizeof now) == 0;
}

static SbRunsOutcome await_run(SbRuns *runs)
{
    SbMemoryMap *map = &runs->map;
    SbIdleWait wait = sb_context_wait_idle(map->context, &runs->fault);
    if (wait != SB_IDLE)
        return wait == SB_FAULTED ? SB_RUNS_FAULTED : SB_RUNS_OVERDUE;
    bool quick = map->count - map->own_count <= FEW_WATCHED_SPANS && !sb_contexts->next;
    return !quick || foreign_is_unchanged(runs) ? SB_RUNS_DONE : SB_RUNS_FOREIGN;
}

static bool leaves_last_run(SbRunsOutcome outcome)
{
    return outcome == SB_RUNS_UNRESTORABLE || outcome == SB_RUNS_FOREIGN || outcome == SB_RUNS_OVERDUE ||
           outcome == SB_RUNS_FAULTED;
}

static SbRunsOutcome run_again(SbRuns *runs, const SbTracedLaunch *launch, Scope scope)
{
    if (!restore(&runs->map, runs->before, scope) || !sb_cuda_check(launch->repeat(launch), "repetition of a launch"))
        return SB_RUNS_FAILED;
    SbRunsOutcome outcome = await_run(runs);
    return outcome == SB_RUNS_DONE ? keep_later_run(runs, scope) : outcome;
}

/* At the end all spans are hashed, whatever the scope. */
static SbRunsOutcome repeat_within(SbRuns *runs, const SbTracedLaunch *launch, size_t count, Scope scope)
{
    forget_runs(runs);
    *SB_PUSH(&runs->runs) = (SbRun){0};
    SbRunsOutcome outcome = SB_RUNS_DONE;
    while (runs->runs.count < count && outcome == SB_RUNS_DONE)
        outcome = run_again(runs, launch, scope);
    if (leaves_last_run(outcome))
        return outcome;
    return scope == ALL || look_at(runs, ALL) ? outcome : SB_RUNS_FAILED;
}

static uint64_t size_of_rest(const SbMemoryMap *map)
{
    uint64_t size = 0;
    for (size_t i = map->pointed_segments; i < map->segments.count; i++)
        size += map->segments.items[i].end - map->segments.items[i].start;
    return size;
}

SbRunsOutcome sb_runs_repeat(SbRuns *runs, const SbTracedLaunch *launch, size_t count)
{
    SbMemoryMap *map = &runs->map;
    SbRunsOutcome outcome = foreign_is_unchanged(runs) ? keep_first_run(runs) : SB_RUNS_FOREIGN;
    if (outcome != SB_RUNS_DONE)
        return outcome;
    /* Most launches write only where their arguments point, and the rest of memory is then looked at once. */
    size_t pointed = map->pointed_count;
    bool narrow = !runs->partial && size_of_rest(map) > SMALL_REST && differs(map, runs->before, 0, pointed) &&
                  !differs(map, runs->before, pointed, map->own_count);
    outcome = repeat_within(runs, launch, count, narrow ? POINTED : ALL);
    if (narrow && outcome == SB_RUNS_DONE && differs(map, runs->after, pointed, map->own_count))
        outcome = repeat_within(runs, launch, count, ALL);
    if (outcome != SB_RUNS_FAILED && !leaves_last_run(outcome) && !foreign_is_unchanged(runs))
        outcome = SB_RUNS_FOREIGN;
    if (leaves_last_run(outcome))
        return outcome;
    return restore(map, runs->after, ALL) ? outcome : SB_RUNS_FAILED;
}

SbRunsOutcome sb_runs_once_more(SbRuns *runs, const SbTracedLaunch *launch, SbRun *run)
{
    size_t count = runs->runs.count;
    SbRunsOutcome outcome = run_again(runs, launch, ALL);
    *run = runs->runs.count > count ? runs->runs.items[--runs->runs.count] : (SbRun){0};
    return leaves_last_run(outcome) || sb_runs_restore(runs, runs->after) ? outcome : SB_RUNS_FAILED;
}

const char *sb_runs_refusal(SbRunsOutcome outcome)
{
    static const char *const refusals[] = {
        [SB_RUNS_NO_ROOM] = "the device had too little free memory for a snapshot",
        [SB_RUNS_FOREIGN] = "host-mapped, peer or shared memory changed while it ran, and cannot be put back",
        [SB_RUNS_OVERDUE] = "a repetition of it did not end within the --timeout",
        [SB_RUNS_FAILED] = "the tracer failed",
    };
    return refusals[outcome];
}

bool sb_runs_restore(SbRuns *runs, const SbKeptSpan *image)
{
    return sb_memory_map_hash(&runs->map, 0, runs->map.own_count) && restore(&runs->map, image, ALL);
}

void sb_runs_clear(SbRuns *runs)
{
    forget_runs(runs);
    free(runs->runs.items);
    free(runs->before);
    free(runs->after);
    sb_memory_map_clear(&runs->map);
    *runs = (SbRuns){0};
}
