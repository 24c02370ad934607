/* samebits' own device code, on the simulator: so that CI checks its results, and that it is free of races. */
#include "gpu/hashes.h"
#include "gpu/samples.h"
#include "ptx/describe.h"
#include "sim/sim.h"
#include "support/command.h"

/* A buffer whose address goes to `offset` in the kernel's one parameter. Its final contents come back into `data`. */
typedef struct {
    size_t offset;
    void *data;
    size_t size;
} Argument;

static SbPool *pool;
static SbSim *sim;
static SbCode code;

static void simulate(const char *entry, uint32_t blocks, uint32_t threads, const void *parameter, size_t size,
                     const Argument *arguments, uint32_t count)
{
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

static void the_digest_equals_libxxhash(void)
{
    const size_t sizes[] = {1,
                            240,
                            241,
                            256,
                            257,
                            1023,
                            1024,
                            1025,
                            1088,
                            4097,
                            5121,
                            SB_CHUNK_SIZE,
                            SB_CHUNK_SIZE + 3,
                            5 * SB_CHUNK_SIZE + 777};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        size_t size = sizes[i];
        g_autofree uint8_t *data = random_bytes(1, size);
        g_autofree uint64_t *hashes = g_malloc0(sb_hashes_size(size));
        SbHashArguments parameter = sb_hash_arguments(0, 0, size, 0);
        const Argument arguments[] = {{offsetof(SbHashArguments, data), data, size},
                                      {offsetof(SbHashArguments, hashes), hashes, sb_hashes_size(size)}};
        simulate("sb_hash_chunks", sb_hash_blocks(size), SB_DIGEST_THREADS, &parameter, sizeof parameter, arguments,
                 G_N_ELEMENTS(arguments));
        g_assert_cmpstr(sb_digest_text(sb_hashes_digest(hashes, size)).text, ==,
                        sb_digest_text(sb_digest(data, size)).text);
    }
}

static void the_device_tallies_like_the_host(void)
{
    enum { COUNT = 5003 };
    for (SbType type = 0; type < SB_TYPE_COUNT; type++) {
        size_t size = (size_t)COUNT * sb_type_info(type)->size, padded = size / 16 * 16 + 16;
        g_autofree uint8_t *want = random_bytes(2, size), *got = disturbed_copy(3, type, want, COUNT),
                           *varying = g_malloc0(COUNT / 8 + 8);
        g_autofree SbTally *tally = g_new0(SbTally, 1);
        g_autofree char *entry = g_strconcat("sb_compare_", sb_type_info(type)->name, NULL);
        SbComparison parameter = {type, 1, COUNT, {1e-20, 1e-7, 2}, .run = {1}};
        const Argument arguments[] = {{offsetof(SbComparison, want), want, padded},
                                      {offsetof(SbComparison, got), got, padded},
                                      {offsetof(SbComparison, tally), tally, sizeof *tally},
                                      {offsetof(SbComparison, varying), varying, COUNT / 8 + 8}};
        simulate(entry, 2, SB_COMPARE_THREADS, &parameter, sizeof parameter, arguments, G_N_ELEMENTS(arguments));
        assert_like_the_host(&parameter, got, want, tally, varying);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autoptr(SbPool) own_pool = pool = sb_pool_new();
    g_autoptr(SbSim) own_sim = sim = sb_sim_new();
    code = (SbCode){sb_pool_own_bytes(pool, g_bytes_new_static(sb_device_ptx, strlen(sb_device_ptx))), true,
                    .path = "device.ptx"};
    g_assert_true(own_pool && own_sim && sb_ptx_describe(pool, &code, code.path, NULL));
    ADD_TEST(the_digest_equals_libxxhash);
    ADD_TEST(the_device_tallies_like_the_host);
    return g_test_run();
}
