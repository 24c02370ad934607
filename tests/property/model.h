/* Happens-before, written for plainness and not for speed. Every access has a component of its own in every vector
 * clock, so a clock is simply a set of accesses. There are no epochs, no shared structure and no shortcuts. */
#pragma once

#include "sim/memory_model.h"

enum { MOST_ACCESSES = 256, MOST_GROUPS = 64, FLAGS = 2, BARRIERS = 3, CHANNELS = 2 };
enum { GRIDS = 3, BLOCKS_PER_GRID = 4, WARPS_PER_BLOCK = 2, LANES_PER_WARP = 3 };
enum {
    THREADS_PER_BLOCK = WARPS_PER_BLOCK * LANES_PER_WARP,
    BLOCKS = GRIDS * BLOCKS_PER_GRID,
    THREADS = BLOCKS * THREADS_PER_BLOCK
};

typedef struct {
    uint64_t words[MOST_ACCESSES / 64];
} Accesses;

typedef struct {
    Accesses through[SB_PROXY_COUNT];
} Clock;

typedef struct {
    Clock known, finished, acquirable[SB_SCOPE_COUNT], fenced[SB_SCOPE_COUNT];
} Knowledge;

typedef struct {
    Knowledge knowledge;
    Accesses copies, groups[MOST_GROUPS]; /* all that it has issued; and that, at each commit */
    unsigned group_count;
} ModelThread;

typedef struct {
    Knowledge arriving, completed;
    bool spans_blocks;
} ModelBarrier;

typedef struct {
    Accesses groups[MOST_GROUPS];
    unsigned awaited; /* groups, which get no more accesses */
} ModelChannel;

typedef enum { ARRIVAL_RELAXED, ARRIVAL_FINISHES, ARRIVAL_RELEASES } ModelArrival;

/* Threads and blocks are numbered through all the grids. A cluster goes by the number of its first block. */
typedef struct {
    unsigned cluster_sizes[GRIDS], access_count;
    Accesses of_grid[GRIDS];
    ModelThread threads[THREADS];
    Clock released[FLAGS][SB_SCOPE_COUNT][BLOCKS];
    unsigned releasers[FLAGS]; /* the thread of the latest release operation, plus one */
    ModelBarrier barriers[BLOCKS][BARRIERS], cluster_barriers[BLOCKS];
    ModelChannel channels[BLOCKS][CHANNELS];
} Model;

unsigned model_cluster_of(const Model *model, unsigned block);
bool model_has(const Accesses *set, unsigned access);

/* `predecessors` has a bit for each grid. */
void model_start_grid(Model *model, unsigned grid, unsigned cluster_size, unsigned predecessors);
/* The thread follows all that the grid, which has ended, did and knew. */
void model_await_grid(Model *model, unsigned thread, unsigned grid);
/* Returns the access's number. Only an access in a channel has a group. */
unsigned model_access(Model *model, unsigned thread, SbAgent agent, Accesses *group);

void model_fence(Model *model, unsigned thread, SbMemoryScope scope, bool acquires, bool releases);
void model_proxy_fence(Model *model, unsigned thread, SbProxy proxy);
void model_acquire_map(Model *model, unsigned thread);
void model_read_flag(Model *model, unsigned thread, unsigned flag, SbMemoryScope scope, bool acquires);
void model_write_flag(Model *model, unsigned thread, unsigned flag, SbMemoryScope scope, bool releases, bool is_update);
/* A barrier of `count` threads in a row. */
void model_sync(Model *model, unsigned first, unsigned count);
void model_arrive(Model *model, unsigned thread, ModelBarrier *barrier, bool is_remote, ModelArrival arrival);
void model_wait(Model *model, unsigned thread, const ModelBarrier *barrier, bool is_relaxed);
void model_commit_copies(Model *model, unsigned thread);
void model_await_copies(Model *model, unsigned thread, unsigned pending);
void model_signal(ModelBarrier *barrier, const Accesses *copies);
/* Waits for the channel's first `count` groups. */
void model_await_channel(Model *model, unsigned thread, const ModelChannel *channel, unsigned count);
