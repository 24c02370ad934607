#include "support/own_kernels.h"

#include "ptx/describe.h"
#include "sim/sim.h"

void simulate_own_kernel(const char *ptx, const char *entry, uint32_t blocks, uint32_t threads, const void *parameter,
                         size_t size, const Argument *arguments, uint32_t count)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autoptr(SbSim) sim = sb_sim_new();
    SbCode code = {sb_pool_own_bytes(pool, g_bytes_new_static(ptx, strlen(ptx))), true, .path = "device.ptx"};
    g_assert_true(sb_ptx_describe(pool, &code, code.path, NULL));
    SbLaunch launch = {.name = entry,
                       .grid = {blocks, 1, 1},
                       .block = {threads, 1, 1},
                       .repeat = 1,
                       .params = sb_pool_own_bytes(pool, g_bytes_new(parameter, size))};
    while (strcmp(code.kernels[launch.kernel].entry, entry) != 0)
        launch.kernel++;
    SbCell cell = {.block = launch.block, .arch = "sm_75", .code = &code, .launches = &launch, .launch_count = 1};
    for (uint32_t i = 0; i < count; i++) {
        GBytes *data = sb_pool_own_bytes(pool, g_bytes_new(arguments[i].data, arguments[i].size));
        *SB_APPEND(pool, cell.buffers, cell.buffer_count) = (SbBuffer){.name = "argument",
                                                                       .type = SB_U8,
                                                                       .count = arguments[i].size,
                                                                       .fill = SB_FILL_DATA,
                                                                       .data = data,
                                                                       .output_count = arguments[i].size};
        *SB_APPEND(pool, launch.pointers, launch.pointer_count) = (SbPointer){arguments[i].offset, i, 0};
    }
    SbJob job = {.runs = 1, .timeout = 300, .cells = &cell, .cell_count = 1};
    SbOutcome outcome = {.pool = pool, .digests = SB_NEW(pool, SbDigest, count)};
    uint32_t limit;
    g_assert_true(sb_backend_sim.load(sim, &job, &cell, SB_ROLE_SUBJECT, &limit, NULL) &&
                  sb_backend_sim.run(sim, &(SbBatch){.count = 1}, &outcome, NULL));
    for (const SbFinding *finding = outcome.findings.items; finding < outcome.findings.items + outcome.findings.count;
         finding++)
        if (!finding->note && sb_cause_kind(finding->cause) <= SB_KIND_DEFECT)
            g_error("%s: %s", entry, finding->message);
    for (uint32_t i = 0; i < count; i++)
        memcpy(arguments[i].data, (const void *)(uintptr_t)sb_backend_sim.output(sim, 0, i), arguments[i].size);
    sb_backend_sim.unload(sim);
}
