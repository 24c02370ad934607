#include "program/injected/record/habits.h"

#include "program/injected/tracer.h"

enum { ALWAYS_WATCHED = 32 << 20, MOST_WATCHED = 1 << 30, LEARNING_LAUNCHES = 4 };

typedef struct {
    uint32_t launches, farthest;
} Habit;

static Habit *habit_of(const SbLaunchFrame *launch, const SbReach *reach)
{
    static SbMap habits;
    struct {
        SbKernelId kernel;
        SbLaunchShape shape;
        SbPointerPlace place;
    } key = {launch->kernel, launch->shape, reach->place};
    return sb_map_get(&habits, &key, sizeof key, sizeof(Habit));
}

static uint64_t limit_of(Habit *habit, void (*await_writes)(void))
{
    if (habit->launches < LEARNING_LAUNCHES) {
        habit->launches++;
        return MOST_WATCHED;
    }
    if (habit->launches == LEARNING_LAUNCHES) {
        habit->launches++;
        await_writes();
    }
    /* A power of two is the same in both runs, though leftovers may hide the last of what was written. */
    uint64_t limit = ALWAYS_WATCHED;
    while (limit < 2 * (uint64_t)habit->farthest && limit < MOST_WATCHED)
        limit *= 2;
    return limit;
}

void sb_habit_apply(const SbLaunchFrame *launch, SbReach *reach, uint64_t full_size, void (*await_writes)(void))
{
    uint64_t limit = full_size > ALWAYS_WATCHED ? limit_of(habit_of(launch, reach), await_writes) : full_size;
    reach->size = SB_MIN(full_size, limit);
    reach->shortened = reach->size < full_size;
}

void sb_habit_learn(const SbLaunchFrame *launch, const SbReach *reach, const SbWrite *write)
{
    if (write->last < ALWAYS_WATCHED / 2)
        return;
    Habit *habit = habit_of(launch, reach);
    habit->farthest = SB_MAX(habit->farthest, write->last);
    if (sb_write_may_go_on(reach, write) && reach->size < MOST_WATCHED)
        habit->launches = 0;
}
