// Programmatic dependent launches. Each kernel is launched several times, and depends on its own launch before.
#include "hopper.h"

#define TRIGGER() PTX("griddepcontrol.launch_dependents;")
#define GRID_WAIT() PTX("griddepcontrol.wait;")

CASE(a_chain_that_waits, "clean", "grid: 4, block: 64, dependent: true, repeat: 4")
{
    TRIGGER();
    int step = in[I];
    GRID_WAIT();
    out[255 - I] += step;
}

CASE(a_read_before_the_wait, "stream-race: griddepcontrol.wait", "grid: 2, block: 32, dependent: true, repeat: 2")
{
    TRIGGER();
    int old = ((volatile int *)out)[I]; // here
    GRID_WAIT();
    out[I] = old + 1;
}

CASE(a_trigger_orders_nothing, "stream-race", "grid: 2, block: 32, dependent: true, repeat: 2")
{
    out[I] += 1; // here
    __threadfence();
    TRIGGER();
}

CASE(the_end_of_a_block_orders_nothing, "stream-race", "grid: 2, block: 32, dependent: true, repeat: 2")
{
    out[I] += 1; // here
}

template <bool passes_on> __device__ void one_thread_waits(int *out)
{
    TRIGGER();
    if (T == 0)
        GRID_WAIT();
    if (passes_on)
        __syncthreads();
    out[I] += 1; // here
}

CASE(a_wait_and_a_barrier, "clean", "grid: 2, block: 64, dependent: true, repeat: 3") { one_thread_waits<true>(out); }
CASE(a_wait_by_one_thread_alone, "stream-race", "grid: 2, block: 64, dependent: true, repeat: 2") { one_thread_waits<false>(out); }
CASE(an_ordinary_launch_needs_no_wait, "clean", "grid: 2, block: 64, repeat: 3") { one_thread_waits<false>(out); }

CASE(atomics_need_no_wait, "clean", "grid: 2, block: 32, dependent: true, repeat: 3")
{
    TRIGGER();
    atomicAdd(out + T, 1);
}
