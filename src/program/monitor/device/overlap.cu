// The kernels between which a dependent launch is run, to see what it does before its wait; see checks/overlap.h.
#include "program/monitor/device/control.h"

// It lets the launch start at once, and ends when that has come to a stop. A tenth of a second is the most it takes.
extern "C" __global__ void sb_overlap_predecessor(const SbOverlapArguments a)
{
    constexpr uint32_t NAP_NANOSECONDS = 50000, MOST_NAPS = 2000, NAPS_FOR_ENTRY = 400, QUIET_NAPS = 4;
    volatile SbOverlap *overlap = (SbOverlap *)a.overlap;
    cudaTriggerProgrammaticLaunchCompletion();
    uint32_t naps = 0;
    for (uint32_t quiet = 0, unentered = 0; quiet < QUIET_NAPS && unentered < NAPS_FOR_ENTRY && naps < MOST_NAPS;
         naps++) {
        __nanosleep(NAP_NANOSECONDS);
        if (!*(volatile uint32_t *)a.is_issued)
            continue;
        if (!overlap->has_entered)
            unentered++;
        else
            quiet = atomicExch((uint32_t *)&overlap->is_active, 0) ? 0 : quiet + 1;
    }
    overlap->was_cut_short = naps == MOST_NAPS;
    overlap->has_ended = 1;
}

extern "C" __global__ void sb_overlap_successor(const SbOverlapArguments a)
{
    volatile SbOverlap *overlap = (SbOverlap *)a.overlap;
    overlap->has_triggered = !overlap->has_ended;
    cudaGridDependencySynchronize();
}
