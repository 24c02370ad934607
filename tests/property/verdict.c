#include "property/verdict.h"

#include <inttypes.h>

#define fail(launch, problem)                                                                        \
    g_error("%s\nin %u blocks of %u threads, with seed %" PRIu64 ":\n%s", problem, (launch)->blocks, \
            (launch)->threads, (launch)->seed, (launch)->ptx)

void assert_no_finding(const PtxLaunch *launch)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbFindings findings = launch_simulated(pool, launch);
    for (size_t i = 0; i < findings.count; i++)
        if (!findings.items[i].note)
            fail(launch, findings.items[i].message);
}

void assert_data_race(const PtxLaunch *launch)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbFindings findings = launch_simulated(pool, launch);
    for (size_t i = 0; i < findings.count; i++)
        if (findings.items[i].cause == SB_CAUSE_DATA_RACE && !findings.items[i].note)
            return;
    fail(launch, "no data race was found");
}
