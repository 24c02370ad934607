/* The simulator as a device: memory that outlives launches, and several grids at once. */
#include <math.h>

#include "sim/execute/launch.h"
#include "sim/race/race.h"
#include "sim/simulate.h"

/* Each kernel takes the address of two words: the data, and a flag. */
#define KERNEL(name, body)  \
    ".visible .entry " name \
    "(.param .u64 p)\n{\n.reg .b64 %p;\n.reg .b32 %v;\n.reg .pred %w;\nld.param.u64 %p, [p];\n" body "\nret;\n}\n"
#define INCREMENT "ld.global.u32 %v, [%p]; add.u32 %v, %v, 1; st.global.u32 [%p], %v;"

static const char ptx[] =
    ".version 8.0\n.target sm_80\n.address_size 64\n.global .u32 calls = 40;\n" KERNEL("increment", INCREMENT)
        KERNEL("produce", INCREMENT "st.release.gpu.u32 [%p+4], 1;")
            KERNEL("consume", "W: ld.acquire.gpu.u32 %v, [%p+4]; setp.eq.u32 %w, %v, 0; @%w bra W;" INCREMENT)
                KERNEL("count", "atom.global.add.u32 %v, [calls], 1; st.global.u32 [%p], %v;");

typedef struct {
    SbPool *pool;
    SbImage *image;
    SbSimDevice *device;
    SbModule *module;
    SbRegion *words;
    uint64_t address;
} Bench;

static Bench bench_new(uint64_t seed)
{
    Bench bench = {.pool = sb_pool_new()};
    SbCode code = {sb_pool_own_bytes(bench.pool, g_bytes_new_static(ptx, strlen(ptx))), .is_ptx = true,
                   .path = "k.ptx"};
    bench.image = sb_image_new(bench.pool, &code, NULL);
    bench.device = sb_device_new((SbRunPolicy){.seed = seed, .deadline = INFINITY, .memory_limit = UINT64_MAX});
    sb_device_attach(bench.device, sb_race_checker);
    bench.module = sb_module_load(&bench.device->memory, bench.image);
    bench.words = sb_memory_allocate(&bench.device->memory, "words", SB_SPACE_GLOBAL, 8, NULL);
    bench.address = bench.words->address;
    return bench;
}

static void bench_clear(Bench *bench)
{
    sb_device_free(bench->device);
    sb_pool_free(bench->pool);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bench, bench_clear)

static SbGrid *launch(Bench *bench, const char *name, SbGrid *predecessor)
{
    static const SbLaunch one_thread = {.name = "the kernel", .grid = {1, 1, 1}, .block = {1, 1, 1}};
    SbGridRequest request = {
        bench->module, sb_image_kernel(bench->image, name, NULL), &one_thread, &bench->address, sizeof bench->address,
        &predecessor,  .predecessor_count = predecessor != NULL};
    return sb_device_launch(bench->device, &request);
}

static const char *findings_after_all(Bench *bench)
{
    sb_device_synchronize(bench->device);
    return findings_text(bench->pool, &bench->device->state.findings);
}

static uint32_t data(const Bench *bench)
{
    return sb_element_get(SB_U32, bench->words->data, 0);
}

static void a_grid_follows_its_predecessors_and_theirs(void)
{
    g_auto(Bench) bench = bench_new(0);
    SbGrid *last = NULL;
    for (int i = 0; i < 1000; i++) {
        last = launch(&bench, "increment", last);
        if (i == 500)
            sb_device_run(bench.device);
    }
    g_assert_cmpstr(findings_after_all(&bench), ==, "");
    g_assert_cmpuint(data(&bench), ==, 1000);
}

static void unordered_grids_race_even_if_they_never_overlap(void)
{
    g_auto(Bench) bench = bench_new(0);
    launch(&bench, "increment", NULL);
    sb_device_run(bench.device);
    launch(&bench, "increment", NULL);
    assert_contains(findings_after_all(&bench), "different grids");
}

static void resident_grids_synchronise_through_a_flag(void)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        g_auto(Bench) bench = bench_new(seed);
        SbGrid *consumer = launch(&bench, "consume", NULL);
        launch(&bench, "produce", NULL);
        launch(&bench, "increment", consumer);
        g_assert_cmpstr(findings_after_all(&bench), ==, "");
        g_assert_cmpuint(data(&bench), ==, 3);
    }
}

static void a_wait_for_a_successor_is_a_deadlock(void)
{
    g_auto(Bench) bench = bench_new(0);
    launch(&bench, "produce", launch(&bench, "consume", NULL));
    assert_contains(findings_after_all(&bench), "can never finish");
}

static void each_load_of_a_module_has_its_own_variables(void)
{
    g_auto(Bench) bench = bench_new(0);
    launch(&bench, "count", launch(&bench, "count", NULL));
    sb_device_synchronize(bench.device);
    g_assert_cmpuint(data(&bench), ==, 41);
    bench.module = sb_module_load(&bench.device->memory, bench.image);
    launch(&bench, "count", NULL);
    g_assert_cmpstr(findings_after_all(&bench), ==, "");
    g_assert_cmpuint(data(&bench), ==, 40);
}

static void a_use_after_a_free_is_named(void)
{
    g_auto(Bench) bench = bench_new(0);
    sb_memory_free(&bench.device->memory, bench.words);
    sb_memory_allocate(&bench.device->memory, "successor", SB_SPACE_GLOBAL, 8, NULL);
    launch(&bench, "increment", NULL);
    assert_contains(findings_after_all(&bench), "words, which has been freed");
}

/* Borrowed memory is never touched here, so terabytes of it can go round the addresses several times. */
static void allocations_come_and_go_without_overlap_or_growth(void)
{
    g_auto(Bench) bench = bench_new(0);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    SbGlobalMemory *memory = &bench.device->memory;
    uint64_t used = bench.device->state.memory;
    SbRegion *live[16] = {NULL};
    for (int i = 0; i < 20000; i++) {
        SbRegion **region = &live[g_rand_int(random) % G_N_ELEMENTS(live)];
        if (*region)
            sb_memory_free(memory, *region);
        *region = sb_memory_allocate(memory, "piece", SB_SPACE_GLOBAL, UINT64_C(1) << g_rand_int(random) % 40, ptx);
        for (size_t k = 0; k < G_N_ELEMENTS(live); k++)
            g_assert_true(!live[k] || (live[k]->address + live[k]->size < UINT64_C(1) << 47 &&
                                       sb_memory_find(memory, live[k]->address) == live[k] &&
                                       sb_memory_find(memory, live[k]->address + live[k]->size - 1) == live[k]));
    }
    launch(&bench, "increment", NULL);
    g_assert_cmpstr(findings_after_all(&bench), ==, "");
    sb_memory_free(memory, bench.words);
    g_assert_cmpuint(bench.device->state.memory, ==, used - 8);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
#define ADD(name) g_test_add_func("/sim/" #name, name)
    ADD(a_grid_follows_its_predecessors_and_theirs);
    ADD(unordered_grids_race_even_if_they_never_overlap);
    ADD(resident_grids_synchronise_through_a_flag);
    ADD(a_wait_for_a_successor_is_a_deadlock);
    ADD(each_load_of_a_module_has_its_own_variables);
    ADD(a_use_after_a_free_is_named);
    ADD(allocations_come_and_go_without_overlap_or_growth);
    return g_test_run();
}
