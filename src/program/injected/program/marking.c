#include "program/injected/program/marking.h"

#include <stdatomic.h>
#include <stdbool.h>

static atomic_int open_count;
static atomic_bool has_left_one;

SbMarking sb_marking(void)
{
    return open_count > 0 ? SB_MARKED_INSIDE : has_left_one ? SB_MARKED_OUTSIDE : SB_UNMARKED;
}

void sb_marking_enter(void)
{
    open_count++;
}

void sb_marking_leave(void)
{
    has_left_one = true;
    open_count--;
}

void sb_marking_restart(void)
{
    has_left_one = false;
}
