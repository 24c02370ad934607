#include "property/model.h"

#include <glib.h>

enum { THREADS_PER_GRID = BLOCKS_PER_GRID * THREADS_PER_BLOCK };

static void add(Accesses *set, unsigned access)
{
    set->words[access / 64] |= UINT64_C(1) << access % 64;
}

static void unite(Accesses *set, const Accesses *other)
{
    for (size_t i = 0; i < G_N_ELEMENTS(set->words); i++)
        set->words[i] |= other->words[i];
}

static void join(Clock *clock, const Clock *other)
{
    for (SbProxy proxy = 0; proxy < SB_PROXY_COUNT; proxy++)
        unite(&clock->through[proxy], &other->through[proxy]);
}

static void join_all(Knowledge *knowledge, const Knowledge *other)
{
    join(&knowledge->known, &other->known);
    join(&knowledge->finished, &other->finished);
    for (SbMemoryScope scope = 0; scope < SB_SCOPE_COUNT; scope++) {
        join(&knowledge->acquirable[scope], &other->acquirable[scope]);
        join(&knowledge->fenced[scope], &other->fenced[scope]);
    }
}

static Knowledge *knowledge_of(Model *model, unsigned thread)
{
    return &model->threads[thread].knowledge;
}

static Accesses *generic_past(Model *model, unsigned thread)
{
    return &knowledge_of(model, thread)->known.through[SB_PROXY_GENERIC];
}

unsigned model_cluster_of(const Model *model, unsigned block)
{
    return block - block % model->cluster_sizes[block / BLOCKS_PER_GRID];
}

bool model_has(const Accesses *set, unsigned access)
{
    return set->words[access / 64] >> access % 64 & 1;
}

void model_await_grid(Model *model, unsigned thread, unsigned grid)
{
    Accesses before = model->of_grid[grid];
    for (unsigned other = grid * THREADS_PER_GRID; other < (grid + 1) * THREADS_PER_GRID; other++)
        unite(&before, generic_past(model, other));
    for (SbProxy proxy = 0; proxy < SB_PROXY_COUNT; proxy++)
        unite(&knowledge_of(model, thread)->known.through[proxy], &before);
}

void model_start_grid(Model *model, unsigned grid, unsigned cluster_size, unsigned predecessors)
{
    for (unsigned thread = grid * THREADS_PER_GRID; thread < (grid + 1) * THREADS_PER_GRID; thread++)
        for (unsigned other = 0; other < GRIDS; other++)
            if (predecessors >> other & 1)
                model_await_grid(model, thread, other);
    model->cluster_sizes[grid] = cluster_size;
}

unsigned model_access(Model *model, unsigned thread, SbAgent agent, Accesses *group)
{
    unsigned access = model->access_count++;
    g_assert_cmpuint(access, <, MOST_ACCESSES);
    add(&model->of_grid[thread / THREADS_PER_GRID], access);
    add(agent == SB_AGENT_THREAD ? generic_past(model, thread)
        : agent == SB_AGENT_COPY ? &model->threads[thread].copies
                                 : group,
        access);
    return access;
}

void model_fence(Model *model, unsigned thread, SbMemoryScope scope, bool acquires, bool releases)
{
    Knowledge *own = knowledge_of(model, thread);
    for (SbMemoryScope within = 0; acquires && within <= scope; within++)
        join(&own->known, &own->acquirable[within]);
    for (SbMemoryScope within = 0; releases && within <= scope; within++)
        join(&own->fenced[within], &own->known);
}

void model_proxy_fence(Model *model, unsigned thread, SbProxy proxy)
{
    Knowledge *own = knowledge_of(model, thread);
    unite(&own->known.through[proxy], &own->known.through[SB_PROXY_GENERIC]);
    unite(&own->finished.through[proxy], &own->finished.through[SB_PROXY_GENERIC]);
}

void model_acquire_map(Model *model, unsigned thread)
{
    Clock *known = &knowledge_of(model, thread)->known;
    unite(&known->through[SB_PROXY_TENSOR_MAP], &known->through[SB_PROXY_MAP_RELEASED]);
}

static Clock *released_to(Model *model, unsigned thread, unsigned flag, SbMemoryScope scope)
{
    unsigned block = thread / THREADS_PER_BLOCK;
    return &model->released[flag][scope][scope == SB_SCOPE_BLOCK     ? block
                                         : scope == SB_SCOPE_CLUSTER ? model_cluster_of(model, block)
                                                                     : 0];
}

void model_read_flag(Model *model, unsigned thread, unsigned flag, SbMemoryScope scope, bool acquires)
{
    Knowledge *own = knowledge_of(model, thread);
    for (SbMemoryScope within = 0; within <= scope; within++)
        join(acquires ? &own->known : &own->acquirable[within], released_to(model, thread, flag, within));
}

void model_write_flag(Model *model, unsigned thread, unsigned flag, SbMemoryScope scope, bool releases, bool is_update)
{
    if (!is_update && model->releasers[flag] != thread + 1) {
        memset(model->released[flag], 0, sizeof model->released[flag]);
        model->releasers[flag] = 0;
    }
    if (releases)
        model->releasers[flag] = thread + 1;
    Knowledge *own = knowledge_of(model, thread);
    for (SbMemoryScope within = 0; within <= scope; within++)
        join(released_to(model, thread, flag, within), releases ? &own->known : &own->fenced[within]);
}

void model_sync(Model *model, unsigned first, unsigned count)
{
    for (unsigned thread = first + 1; thread < first + count; thread++)
        join_all(knowledge_of(model, first), knowledge_of(model, thread));
    for (unsigned thread = first + 1; thread < first + count; thread++)
        *knowledge_of(model, thread) = *knowledge_of(model, first);
}

void model_arrive(Model *model, unsigned thread, ModelBarrier *barrier, bool is_remote, ModelArrival arrival)
{
    const Knowledge *own = knowledge_of(model, thread);
    Knowledge *arriving = &barrier->arriving;
    barrier->spans_blocks |= is_remote;
    if (arrival != ARRIVAL_RELEASES)
        join(&arriving->known, &own->fenced[is_remote ? SB_SCOPE_CLUSTER : SB_SCOPE_BLOCK]);
    if (arrival == ARRIVAL_RELAXED)
        return;
    join(&arriving->finished, &own->finished);
    join(arrival == ARRIVAL_FINISHES ? &arriving->finished : &arriving->known, &own->known);
    if (arrival == ARRIVAL_RELEASES && !is_remote)
        join_all(arriving, own);
}

void model_wait(Model *model, unsigned thread, const ModelBarrier *barrier, bool is_relaxed)
{
    Knowledge *own = knowledge_of(model, thread);
    join(&own->finished, &barrier->completed.finished);
    if (is_relaxed)
        join(&own->acquirable[barrier->spans_blocks ? SB_SCOPE_CLUSTER : SB_SCOPE_BLOCK], &barrier->completed.known);
    else
        join_all(own, &barrier->completed);
}

void model_commit_copies(Model *model, unsigned thread)
{
    ModelThread *own = &model->threads[thread];
    g_assert_cmpuint(own->group_count, <, MOST_GROUPS);
    own->groups[own->group_count++] = own->copies;
}

void model_await_copies(Model *model, unsigned thread, unsigned pending)
{
    const ModelThread *own = &model->threads[thread];
    if (own->group_count > pending)
        unite(generic_past(model, thread), &own->groups[own->group_count - pending - 1]);
}

void model_signal(ModelBarrier *barrier, const Accesses *copies)
{
    unite(&barrier->arriving.known.through[SB_PROXY_GENERIC], copies);
}

void model_await_channel(Model *model, unsigned thread, const ModelChannel *channel, unsigned count)
{
    for (unsigned group = 0; group < count; group++)
        unite(generic_past(model, thread), &channel->groups[group]);
}
