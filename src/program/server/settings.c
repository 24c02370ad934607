#include "program/server/settings.h"

#include "sim/run.h"

/* CUDA C++ Programming Guide, "Compute Capabilities". */
static const struct {
    unsigned arch;
    uint32_t threads, blocks, shared_kib;
} multiprocessors[] = {
    {75, 1024, 16, 64},   {80, 2048, 32, 164},  {86, 1536, 16, 100},  {87, 1536, 16, 164},
    {89, 1536, 24, 100},  {90, 2048, 32, 228},  {100, 2048, 32, 228}, {103, 2048, 32, 228},
    {110, 1536, 24, 228}, {120, 1536, 24, 100}, {121, 1536, 24, 100},
};

bool sb_device_facts(unsigned arch, uint32_t device_count, SbDeviceFacts *facts)
{
    for (size_t i = 0; i < G_N_ELEMENTS(multiprocessors); i++)
        if (multiprocessors[i].arch == arch) {
            *facts = (SbDeviceFacts){device_count,
                                     arch,
                                     SB_SM_COUNT,
                                     multiprocessors[i].threads,
                                     multiprocessors[i].blocks,
                                     multiprocessors[i].shared_kib * 1024,
                                     arch >= 80 ? 1024 : 0,
                                     sb_run_memory()};
            return true;
        }
    return false;
}
