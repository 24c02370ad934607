/* One run of a cell: its memory, the blocks in flight, and their warps. A host thread owns it.
 *
 * Memory is sequentially consistent, and every access takes effect at once. What weaker hardware could do to a program
 * is for the observers to find, by the rules and not by chance. */
#pragma once

#include <time.h>

#include "model/job.h"
#include "sim/decode/program.h"

/* Loops over lanes are built for AVX2 as well, and the loader picks. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define SB_HOT __attribute__((target_clones("avx2", "default")))
#else
#define SB_HOT
#endif

#define SB_EACH_LANE(lane, lanes)                                                                               \
    for (SbLanes lane##_rest = (lanes), (lane) = 0; lane##_rest && ((lane) = sb_first_lane(lane##_rest), true); \
         lane##_rest &= lane##_rest - 1)

enum { SB_MOST_OBSERVERS = 3, SB_BARRIER_IDS = 16, SB_MOST_WARPS = 32, SB_SM_COUNT = 132, SB_THREADS_PER_SM = 2048 };

/* Turns of a loop after which other lanes of the warp get theirs, even if it does not look like a wait. */
enum { SB_PATIENCE = 1 << 16 };

typedef struct SbMachine SbMachine;
typedef struct SbBlock SbBlock;

/* A buffer, a variable, or a warp's local memory. */
typedef struct {
    const char *name;
    SbSpace space;
    uint8_t *data;
    uint64_t size;
    const SbBuffer *buffer; /* or NULL */
    bool borrowed;          /* `data` is the cell's input, until the first write */
    bool starts_undefined;
    bool was_read, was_written; /* in this launch */
    void *shadows[SB_MOST_OBSERVERS];
} SbRegion;

typedef struct {
    uint32_t call; /* the operation */
    const SbRoutine *routine;
    uint32_t stack_top; /* before the call */
    void *saved_rows;   /* the lane's part of the routine's rows, if it was active already */
} SbFrame;

typedef enum { SB_WARP_IDLE, SB_WARP_RUNNABLE, SB_WARP_PARKED } SbWarpState;

/* See deadlock.c. */
typedef struct {
    uint64_t number, state;
    uint32_t turns;
    bool stuck;
} SbWarpWatch;

/* Each live lane is active, ready, at a barrier, or meeting. */
typedef struct {
    SbMachine *machine;
    SbBlock *block;
    uint8_t *rows;
    uint32_t index;   /* in the block */
    uint32_t pc;      /* of the active lanes; `pcs` has the others' */
    uint32_t horizon; /* once `pc` gets here, other lanes may be due */
    SbLanes live, active, ready, at_barrier, meeting;
    SbLanes deferred; /* ready, but spinning: the others go first */
    SbWarpState state;
    bool traced;      /* an observer wants to see every operation */
    uint32_t waiting; /* one more than the operation that has just polled in vain; or 0 */
    int32_t patience; /* how much longer the active lanes may loop while others are ready */
    void *shadows[SB_MOST_OBSERVERS];
    uint32_t pcs[SB_WARP_SIZE];
    SbLanes arrived[SB_BARRIER_IDS];
    uint32_t counted; /* a bit per barrier that counts this warp as waiting */
    SbWarpWatch watch;
    SbRegion local; /* the lanes' stacks, end to end */
    uint32_t stack_tops[SB_WARP_SIZE];
    SbLanes has_called;
    GArray *frames[SB_WARP_SIZE]; /* of SbFrame; NULL until the lane has called */
} SbWarp;

typedef struct {
    uint32_t warps, expected;   /* `expected` is 0 for the whole block */
    uint32_t passers, departed; /* a bit per warp that arrived without waiting; how many of them have exited since */
    uint32_t threads, votes;    /* for a reduction */
    const SbOp *ops[2];         /* the first __syncthreads() that was reached, and a different one */
    uint32_t witnesses[2];
} SbBarrier;

struct SbBlock {
    SbDim id;
    uint32_t serial; /* in the order of this launch's admissions */
    uint32_t warp_count, live_warps, awake_warps;
    SbWarp *warps;
    SbRegion *shared; /* one for each of the program's variables */
    SbBarrier barriers[SB_BARRIER_IDS];
    uint32_t busy_barriers; /* a bit for each that has arrivals */
    void *shadows[SB_MOST_OBSERVERS];
};

typedef enum {
    SB_RUNNING,
    SB_FAULTED,
    SB_ABANDONED, /* garbage has taken over; the defect is reported, and what follows from it would only mislead */
    SB_EXHAUSTED, /* out of time or memory, or interrupted */
} SbStatus;

struct SbMachine {
    SbPool *pool;        /* the run's */
    SbPool *launch_pool; /* owns blocks and warps, and whatever observers attach to them */
    const SbImage *image;
    const SbCell *cell;
    SbRegion *regions; /* by window; the cell's buffers that are not variables come last */
    uint32_t region_count;
    SbRegion **buffers;
    uint64_t random;
    uint8_t garbage; /* what shared and local memory start with */
    const struct SbObserver *observers;
    size_t observer_count;

    const SbLaunch *launch;
    const SbProgram *program;
    struct SbSchedule *schedule;
    uint64_t blocks_started, blocks_finished;
    uint64_t enough_blocks; /* a launch runs out of time once so many have finished; 0 for no limit */
    bool samples;           /* the launch may be cut short, so a few blocks, from both ends, should get far */

    SbStatus status;
    bool has_waivers;           /* a defect may not count, so it must not hide a fault: the next two stay false */
    bool distrusted;            /* an undefined value has reached an address or a branch */
    bool has_raced;             /* some read has raced, so values may be ones that hardware would never give */
    bool watching;              /* for a deadlock; any change to memory ends it */
    bool progressed;            /* a write or an exit, since the scheduler last looked */
    bool communicated;          /* a volatile or atomic read, since the last watch */
    uint64_t steps, step_limit; /* the run is abandoned at the limit */
    clockid_t clock;
    double deadline;
    uint64_t memory, launch_memory, memory_limit; /* bytes */
    const char *exhaustion;                       /* what ran out: sb_time_resource, "memory" */
    SbFindings findings;
    size_t fault;          /* one more than its index among them; 0 if there is none */
    bool fault_is_certain; /* no race can have caused it */
    GString *printed;
};

static inline unsigned sb_first_lane(SbLanes lanes)
{
    return __builtin_ctz(lanes);
}

static inline SbLanes sb_lane_bit(unsigned lane)
{
    return UINT32_C(1) << lane;
}

static inline void *sb_row(const uint8_t *rows, SbRow row)
{
    return (uint8_t *)rows + (size_t)row * SB_ROW_SIZE;
}

static inline uint64_t sb_lane_get(const uint8_t *rows, const SbOp *op, unsigned operand, unsigned lane)
{
    const void *row = sb_row(rows, op->rows[operand]);
    return sb_op_is_wide(op, operand) ? ((const uint64_t *)row)[lane] : ((const uint32_t *)row)[lane];
}

static inline void sb_lane_set(uint8_t *rows, const SbOp *op, unsigned operand, unsigned lane, uint64_t value)
{
    void *row = sb_row(rows, op->rows[operand]);
    if (sb_op_is_wide(op, operand))
        ((uint64_t *)row)[lane] = value;
    else
        ((uint32_t *)row)[lane] = value;
}

static inline uint64_t sb_lane_source(const SbWarp *warp, const SbOp *op, unsigned source, unsigned lane)
{
    return sb_lane_get(warp->rows, op, op->destination_count + source, lane);
}

static inline uint32_t sb_thread_of(const SbWarp *warp, unsigned lane)
{
    return warp->index * SB_WARP_SIZE + lane;
}

/* SplitMix64. */
static inline uint64_t sb_mix(uint64_t value)
{
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9u;
    value = (value ^ value >> 27) * 0x94d049bb133111ebu;
    return value ^ value >> 31;
}

static inline uint32_t sb_machine_draw(SbMachine *machine, uint32_t bound)
{
    return (sb_mix(machine->random += 0x9e3779b97f4a7c15u) >> 32) * bound >> 32;
}

/* machine.c */

/* `poisons` has one per buffer; with NULL, buffers without a value are left zero. If memory is short, the machine
 * starts exhausted. */
SbMachine *sb_machine_new(const SbImage *image, const SbCell *cell, uint64_t seed, uint64_t run,
                          const uint64_t *poisons);
void sb_machine_free(SbMachine *machine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SbMachine, sb_machine_free)
void sb_machine_launch(SbMachine *machine, const SbLaunch *launch, const SbProgram *program);
double sb_clock_seconds(clockid_t clock);
/* Zeroed and aligned, in `pool`. NULL, with the machine exhausted, if there is no room. */
void *sb_machine_allocate(SbMachine *machine, SbPool *pool, uint64_t size);
void sb_machine_exhaust(SbMachine *machine, const char *resource);
extern const char sb_time_resource[];
/* False if there is no room for a copy of borrowed data. */
bool sb_region_prepare_write(SbMachine *machine, SbRegion *region);
SbDim sb_dim_at(SbDim shape, uint64_t index);

/* wording.c: the text lives in the machine's pool. */

/* The place of the operation; for toolkit code, that of the user's call that led there. */
uint32_t sb_place_of(const SbWarp *warp, unsigned lane, const SbOp *op);
const char *sb_thread_text(const SbMachine *machine, SbDim block, uint32_t thread);
const char *sb_region_name(const SbMachine *machine, const SbRegion *region);
/* "total[3]", or "byte 12 of tile". */
const char *sb_element_name(const SbMachine *machine, const SbRegion *region, int64_t offset);
SbSite sb_site_at(const SbMachine *machine, uint32_t place, const char *role);
/* With the role "ACTION by thread … of block …". */
SbSite sb_site_of(const SbWarp *warp, unsigned lane, const SbOp *op, const char *action);
/* Returns the finding's index among the machine's. */
size_t sb_machine_report(SbMachine *machine, const SbFinding *finding);
/* Ends the run. Only the first fault is reported. */
void sb_machine_fault(SbMachine *machine, const SbFinding *finding);

/* schedule.c */

/* Runs the machine's launch until it ends or the status changes. */
void sb_schedule_launch(SbMachine *machine);
/* Makes the lanes ready to go on after the operation that they waited at. */
void sb_warp_release(SbWarp *warp, SbLanes lanes);

/* block.c */

/* Lives in the launch's pool. NULL if there is no room. */
SbBlock *sb_block_new(SbMachine *machine);
void sb_block_start(SbBlock *block, SbDim id, uint32_t serial);
void sb_block_end(SbBlock *block);

/* warp.c */

typedef enum { SB_YIELD_PREEMPTED, SB_YIELD_SPINNING, SB_YIELD_BLOCKED } SbYield;

/* Executes at most `budget` operations. */
SbYield sb_warp_run(SbWarp *warp, uint32_t budget);
/* Takes lanes out of the active ones, and leaves them at `pc`. The caller says what they become. */
void sb_warp_set_aside(SbWarp *warp, SbLanes lanes, uint32_t pc);
/* The same, for lanes that are ready to go on. */
void sb_warp_jump(SbWarp *warp, SbLanes lanes, uint32_t pc);
/* The lanes in which the row is not zero. */
SbLanes sb_row_lanes(const uint32_t *row);
void sb_row_merge(void *to, const void *from, bool wide, SbLanes lanes);

/* barrier.c */

void sb_barrier_arrive(SbWarp *warp, const SbOp *op, SbLanes lanes);
/* Threads that have exited count as arrived. */
void sb_barrier_after_exit(SbWarp *warp);

/* meeting.c: shuffles, votes, __syncwarp() and matrix instructions. */

void sb_meeting_arrive(SbWarp *warp, const SbOp *op, SbLanes lanes);
/* Completes the meetings that lack nobody; if `forced`, the first one whoever it lacks. */
void sb_meeting_settle(SbWarp *warp, bool forced);

/* call.c and print.c */

void sb_call(SbWarp *warp, const SbOp *op, SbLanes lanes);
void sb_return(SbWarp *warp, SbLanes lanes);
void sb_alloca(SbWarp *warp, const SbOp *op, SbLanes lanes);
void sb_print(SbWarp *warp, const SbOp *op, SbLanes lanes);
void sb_fail_assertion(SbWarp *warp, const SbOp *op, SbLanes lanes);
