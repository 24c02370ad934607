#include "support/launch.h"

#include "ptx/describe.h"
#include "sim/sim.h"

static SbCode *describe(SbPool *pool, const char *ptx)
{
    g_autoptr(GError) error = NULL;
    SbCode *code = SB_NEW(pool, SbCode, 1);
    *code = (SbCode){sb_pool_own_bytes(pool, g_bytes_new_static(ptx, strlen(ptx))), true, .path = "kernel.ptx"};
    sb_ptx_describe(pool, code, code->path, &error);
    g_assert_no_error(error);
    return code;
}

static SbCell *make_cell(SbPool *pool, const PtxLaunch *request)
{
    size_t count = request->buffer_count;
    SbBuffer *buffers = SB_NEW(pool, SbBuffer, count);
    SbPointer *pointers = SB_NEW(pool, SbPointer, count);
    for (uint32_t i = 0; i < count; i++) {
        const LaunchBuffer *buffer = &request->buffers[i];
        buffers[i] = (SbBuffer){
            .name = buffer->name,
            .type = SB_U8,
            .count = buffer->size,
            .fill = SB_FILL_DATA,
            .data = sb_pool_own_bytes(pool, g_bytes_new(buffer->data, buffer->size)),
            .output_count = buffer->output ? buffer->size : 0,
        };
        pointers[i] = (SbPointer){.param_offset = 8 * i, .buffer = i};
    }
    SbCell *cell = SB_NEW(pool, SbCell, 1);
    *cell = (SbCell){
        .block = {request->threads, 1, 1},
        .arch = "sm_90",
        .code = describe(pool, request->ptx),
        .buffers = buffers,
        .buffer_count = count,
        .launches = SB_NEW(pool, SbLaunch, 1),
        .launch_count = 1,
    };
    cell->launches[0] = (SbLaunch){
        .name = cell->code->kernels[0].entry,
        .grid = {request->blocks, 1, 1},
        .block = cell->block,
        .repeat = 1,
        .params = sb_pool_own_bytes(pool, g_bytes_new_take(g_malloc0(8 * count), 8 * count)),
        .pointers = pointers,
        .pointer_count = count,
    };
    return cell;
}

SbFindings launch_simulated(SbPool *pool, const PtxLaunch *launch)
{
    SbCell *cell = make_cell(pool, launch);
    SbJob job = {"test", "default", .seed = launch->seed, .runs = 1, .timeout = 300, .cells = cell, .cell_count = 1};
    SbOutcome outcome = {.pool = pool, .digests = SB_NEW(pool, SbDigest, cell->buffer_count)};
    g_autoptr(SbSim) sim = sb_sim_new();
    g_autoptr(GError) error = NULL;
    uint32_t batch_limit;
    if (sb_backend_sim.load(sim, &job, cell, SB_ROLE_SUBJECT, &batch_limit, &error))
        sb_backend_sim.run(sim, &(SbBatch){.count = 1}, &outcome, &error);
    g_assert_no_error(error);
    for (uint32_t i = 0; i < launch->buffer_count; i++)
        if (launch->buffers[i].output && !sb_findings_have(&outcome.findings, SB_KIND_FAULT))
            memcpy(launch->buffers[i].data, (const void *)(uintptr_t)sb_backend_sim.output(sim, 0, i),
                   launch->buffers[i].size);
    sb_backend_sim.unload(sim);
    return outcome.findings;
}
