#include "sim/unused_reads.h"

#include <math.h>

#include "sim/taint/undefined.h"

/* A replay stops at the first load that reaches something, and may uncover reads that shadow memory had forgotten.
 * Races are excused only by a replay that shows nothing new. Together, replays take at most this many times the steps
 * of the run. */
enum { MOST_REPLAYS = 64, MOST_COST = 3 };

static GHashTable *loads_of(const SbRacingReads *reads, size_t finding)
{
    bool may_be_excused = finding < reads->ops->len && !g_hash_table_contains(reads->firm, GSIZE_TO_POINTER(finding));
    return may_be_excused ? reads->ops->pdata[finding] : NULL;
}

static gboolean is_in(void *op, G_GNUC_UNUSED void *value, void *set)
{
    return set && g_hash_table_contains(set, op);
}

static void add_to(void *op, G_GNUC_UNUSED void *value, void *set)
{
    g_hash_table_add(set, op);
}

/* The loads of the findings that have none among those known to be used. The others' loads all count as used. */
static GHashTable *find_suspects(const SbCellRun *run, GHashTable *known)
{
    GHashTable *suspects = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < run->racing_reads->ops->len; i++) {
        GHashTable *loads = loads_of(run->racing_reads, i);
        if (loads && (g_hash_table_find(loads, is_in, run->used_loads) || g_hash_table_find(loads, is_in, known)))
            g_hash_table_foreach(loads, add_to, run->used_loads);
        else if (loads)
            g_hash_table_foreach(loads, add_to, suspects);
    }
    return suspects;
}

static bool has_new_defect(const SbCellRun *run, const SbCellRun *replay)
{
    g_autoptr(SbPool) scratch = sb_pool_new();
    SbFindings all = {0};
    const SbFindings *first = &run->device->state.findings, *second = &replay->device->state.findings;
    for (size_t i = 0; i < first->count; i++)
        sb_findings_add(scratch, &all, &first->items[i]);
    for (size_t i = 0; i < second->count; i++)
        if (!second->items[i].note)
            sb_findings_add(scratch, &all, &second->items[i]);
    return all.count > first->count;
}

typedef enum { UNUSED, UNDECIDED, HOPELESS } Outcome;

static Outcome replay_with(SbCellRun *run, GHashTable *suspects, uint64_t *steps)
{
    SbRacingReads *reads = run->racing_reads;
    reads->suspects = suspects;
    reads->missed_some = false;
    SbRunRequest request = run->request;
    request.replayed = run;
    request.written = run->written;
    request.deadline = INFINITY;
    g_autoptr(SbCellRun) replay = sb_cell_run(run->decoded, &request);
    *steps += replay->device->state.steps;
    const SbOp *reaching = sb_undefined_used_load(replay->undefined);
    if (reaching) {
        g_hash_table_add(run->used_loads, (void *)reaching);
        return UNDECIDED;
    }
    if (replay->device->state.status != run->device->state.status || reads->overflowed || has_new_defect(run, replay))
        return HOPELESS;
    size_t used = g_hash_table_size(run->used_loads);
    GHashTableIter iterator;
    void *op;
    for (g_hash_table_iter_init(&iterator, suspects); g_hash_table_iter_next(&iterator, &op, NULL);)
        if (!sb_undefined_saw_block_finish(replay->undefined, op))
            g_hash_table_add(run->used_loads, op);
    return reads->missed_some || g_hash_table_size(run->used_loads) > used ? UNDECIDED : UNUSED;
}

static gboolean is_not_in(void *op, void *value, void *set)
{
    return !is_in(op, value, set);
}

void sb_excuse_unused_reads(SbCellRun *run, GHashTable *used_loads)
{
    const SbRunState *state = &run->device->state;
    bool is_repeatable =
        state->status == SB_RUNNING || (state->status == SB_EXHAUSTED && state->exhaustion == sb_time_resource);
    Outcome outcome = is_repeatable && !state->used_undefined && !run->racing_reads->overflowed ? UNDECIDED : HOPELESS;
    uint64_t steps = 0;
    for (int replays = 0; replays < MOST_REPLAYS && steps < MOST_COST * state->steps && outcome == UNDECIDED;
         replays++) {
        g_autoptr(GHashTable) suspects = find_suspects(run, used_loads);
        outcome = g_hash_table_size(suspects) > 0 ? replay_with(run, suspects, &steps) : HOPELESS;
        for (size_t i = 0; outcome == UNUSED && i < run->racing_reads->ops->len; i++) {
            GHashTable *loads = loads_of(run->racing_reads, i);
            if (loads && !g_hash_table_find(loads, is_not_in, suspects))
                g_hash_table_add(run->excused, GSIZE_TO_POINTER(i));
        }
    }
    for (size_t i = 0; outcome != UNUSED && i < run->racing_reads->ops->len; i++)
        if (loads_of(run->racing_reads, i))
            g_hash_table_foreach(loads_of(run->racing_reads, i), add_to, run->used_loads);
}
