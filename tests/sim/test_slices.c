/* A grid that runs in slices gives what it gives in the usual way, on any number of threads. */
#include <math.h>

#include "sim/execute/launch.h"
#include "sim/execute/slices.h"
#include "sim/program/footprint.h"
#include "sim/race/race.h"
#include "sim/simulate.h"
#include "sim/taint/undefined.h"
#include "sim/taint/undefined_host.h"
#include "support/command.h"

enum { BLOCK = 64, BLOCKS = 256, THREADS = BLOCK * BLOCKS, SIZE = 2 * THREADS };

/* Each thread idles for a while, so that the grid is worth slicing. It then has two addresses from a table. */
#define KERNEL(name, body)                                                                                \
    ".visible .entry " name "(.param .u64 table)\n{\n.reg .b64 %from, %to, %at;\n.reg .b32 %i, %b, %v;\n" \
    ".reg .pred %p;\nmov.u32 %i, 0;\nIDLE: add.u32 %i, %i, 1; setp.lt.u32 %p, %i, 180; @%p bra IDLE;\n"   \
    "mov.u32 %b, %ctaid.x; mov.u32 %i, %tid.x; mad.lo.u32 %i, %b, 64, %i; ld.param.u64 %at, [table];\n"   \
    "mad.wide.u32 %at, %i, 16, %at; ld.global.v2.u64 {%from, %to}, [%at];\n" body "\nret;\n}\n"
#define INCREMENT "ld.global.u8 %v, [%from]; add.u32 %v, %v, 1; st.global.u8 [%to], %v;"

static const char ptx[] = ".version 8.0\n.target sm_80\n.address_size 64\n" KERNEL("increment", INCREMENT)
    KERNEL("wait", "W: ld.global.u8 %v, [%from]; add.u32 %b, %b, 1; setp.eq.u32 %p, %v, 0; @%p bra W;"
                   "st.global.u8 [%to], %v;") KERNEL("placed", "mov.u32 %b, %smid;" INCREMENT)
        KERNEL("count", "setp.eq.u64 %p, %from, 0; @%p red.global.add.u32 [%to], 1; @%p ret;" INCREMENT);

typedef struct {
    uint64_t from, to;
} Move;

enum { REGIONS = 4 };

typedef struct {
    SbPool *pool;
    SbImage *image;
    SbSimDevice *device;
    SbModule *module;
    SbChecker undefined, footprints;
    SbRegion *table, *regions[REGIONS];
    Move *moves;
} Bench;

/* At first, every thread copies its own byte of the first region to the second, which is undefined. */
static Bench bench_new(int threads)
{
    Bench bench = {.pool = sb_pool_new()};
    g_setenv("SAMEBITS_THREADS", sb_pool_printf(bench.pool, "%d", threads), true);
    SbCode code = {sb_pool_own_bytes(bench.pool, g_bytes_new_static(ptx, strlen(ptx))), .is_ptx = true,
                   .path = "k.ptx"};
    bench.image = sb_image_new(bench.pool, &code, NULL);
    bench.device = sb_device_new((SbRunPolicy){.deadline = INFINITY, .memory_limit = UINT64_MAX});
    bench.footprints = sb_device_attach(bench.device, sb_footprint_checker);
    bench.undefined = sb_device_attach(bench.device, sb_undefined_checker);
    sb_device_attach(bench.device, sb_race_checker);
    SbGlobalMemory *memory = &bench.device->memory;
    bench.module = sb_module_load(memory, bench.image);
    bench.table = sb_memory_allocate(memory, "table", SB_SPACE_GLOBAL, THREADS * sizeof(Move), NULL);
    uint8_t *contents = SB_NEW(bench.pool, uint8_t, SIZE);
    for (size_t i = 0; i < SIZE; i++)
        contents[i] = 1 + i % 199;
    for (size_t i = 0; i < REGIONS; i++)
        bench.regions[i] = sb_memory_allocate(memory, "bytes", SB_SPACE_GLOBAL, SIZE, contents);
    bench.regions[1]->starts_undefined = true;
    bench.moves = (Move *)(void *)bench.table->data;
    for (size_t i = 0; i < THREADS; i++)
        bench.moves[i] = (Move){bench.regions[0]->address + i, bench.regions[1]->address + i};
    return bench;
}

static void bench_clear(Bench *bench)
{
    sb_device_free(bench->device);
    sb_pool_free(bench->pool);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bench, bench_clear)

static SbGrid *launch(const Bench *bench, const char *name)
{
    static const SbLaunch shape = {.name = "the kernel", .grid = {BLOCKS, 1, 1}, .block = {BLOCK, 1, 1}};
    return sb_device_launch(bench->device, &(SbGridRequest){bench->module, sb_image_kernel(bench->image, name, NULL),
                                                            &shape, &bench->table->address, .params_size = 8});
}

/* Runs the grid to its end, and gives everything that can be seen of it. */
static const char *finish(const Bench *bench, SbGrid *grid)
{
    sb_device_run(bench->device);
    g_autoptr(SbGridFootprint) footprint = sb_footprint_take(bench->footprints, grid);
    g_autoptr(GString) text = g_string_new(NULL);
    uint64_t touched = 0;
    for (size_t i = 0; i < sb_footprint_count(footprint); i++) {
        const SbFootprintPart *part = sb_footprint_part(footprint, i);
        touched += sb_digest(part->bounds, 2 * part->range_count * sizeof(uint64_t)).low * (1 + part->site->kind) ^
                   part->address;
    }
    sb_device_synchronize(bench->device);
    for (size_t i = 0; i < REGIONS; i++)
        g_string_append_printf(text, "%s\n", sb_digest_text(sb_digest(bench->regions[i]->data, SIZE)).text);
    return sb_pool_printf(bench->pool, "%s%" G_GUINT64_FORMAT "\n%s", text->str, touched,
                          findings_text(bench->pool, &bench->device->state.findings));
}

typedef void Arrange(Bench *bench, GRand *random);

/* Returns what was found. */
static char *compare(const char *kernel, Arrange *arrange, uint32_t seed, bool is_sliced)
{
    char *expected = NULL;
    uint64_t steps = 0;
    for (int threads = 0; threads < 5; threads = threads ? 4 * threads : 1) {
        g_auto(Bench) bench = bench_new(MAX(threads, 1));
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        arrange(&bench, random);
        SbGrid *grid = launch(&bench, kernel);
        if (threads)
            g_assert_cmpint(sb_run_in_slices(bench.device), ==, is_sliced);
        const char *seen = finish(&bench, grid);
        expected = expected ? expected : g_strdup(seen);
        g_assert_cmpstr(seen, ==, expected);
        steps = threads == 1 ? bench.device->state.steps : steps;
        g_assert_true(threads == 0 || bench.device->state.steps == steps);
    }
    return expected;
}

static void leave(G_GNUC_UNUSED Bench *bench, G_GNUC_UNUSED GRand *random)
{
}

/* Every byte has one thread, but neighbouring bytes belong to any blocks, and all regions are updated in place. */
static void scatter(Bench *bench, GRand *random)
{
    bench->regions[1]->starts_undefined = false;
    for (int32_t i = 0; i < THREADS; i++) {
        int32_t other = g_rand_int_range(random, 0, i + 1);
        uint64_t address = bench->regions[i % REGIONS]->address + i / REGIONS;
        bench->moves[i] = bench->moves[other];
        bench->moves[other] = (Move){address, address};
    }
}

static void independent_blocks_give_the_same_memory_and_footprint(void)
{
    g_free(compare("increment", leave, 0, true));
    g_free(compare("increment", scatter, 1, true));
}

static void share_what_is_only_read(Bench *bench, G_GNUC_UNUSED GRand *random)
{
    for (size_t i = 0; i < THREADS; i++)
        bench->moves[i] = (Move){bench->regions[0]->address + i % 3, bench->regions[0]->address + 3 + i};
}

static void blocks_may_read_one_byte_next_to_what_others_write(void)
{
    g_free(compare("increment", share_what_is_only_read, 0, true));
}

static void plant_conflict(Bench *bench, GRand *random)
{
    scatter(bench, random);
    Move *early = &bench->moves[g_rand_int_range(random, 0, THREADS / 3)];
    Move *late = &bench->moves[g_rand_int_range(random, THREADS * 2 / 3, THREADS)];
    uint64_t spare = bench->regions[g_rand_int_range(random, 0, REGIONS)]->address + SIZE - 1;
    bool early_writes = g_rand_boolean(random);
    (early_writes ? early : late)->to = (early_writes ? late : early)->from = spare;
}

static void a_conflict_between_slices_is_undone_and_then_found(void)
{
    for (uint32_t seed = 0; seed < 2; seed++) {
        g_autofree char *seen = compare("increment", plant_conflict, seed, false);
        assert_contains(seen, "different blocks");
    }
}

static void race_in_the_last_block(Bench *bench, G_GNUC_UNUSED GRand *random)
{
    bench->moves[THREADS - 1].to = bench->moves[THREADS - BLOCK].to;
}

static void stray_in_the_last_block(Bench *bench, G_GNUC_UNUSED GRand *random)
{
    bench->moves[THREADS - 1].to += SIZE;
}

static void a_defect_within_a_slice_is_reported_as_without_slices(void)
{
    g_autofree char *race = compare("increment", race_in_the_last_block, 0, false);
    assert_contains(race, "data-race");
    g_autofree char *fault = compare("increment", stray_in_the_last_block, 0, false);
    assert_contains(fault, "illegal-access");
}

static void wait_for_a_later_block(Bench *bench, G_GNUC_UNUSED GRand *random)
{
    bench->regions[1]->starts_undefined = false;
    g_assert_true(sb_region_prepare_write(bench->regions[1]));
    bench->regions[1]->data[THREADS - 1] = 0;
    bench->moves[0].from = bench->moves[THREADS - 1].to;
}

static void a_plain_wait_for_another_slice_ends(void)
{
    g_autofree char *seen = compare("wait", wait_for_a_later_block, 0, false);
    assert_contains(seen, "data-race");
}

static void count_in_the_last_block(Bench *bench, G_GNUC_UNUSED GRand *random)
{
    bench->moves[THREADS - 1] = (Move){0, bench->regions[0]->address};
}

static void an_atomic_ends_the_slices_only_if_it_is_reached(void)
{
    g_free(compare("count", leave, 0, true));
    g_free(compare("count", count_in_the_last_block, 0, false));
}

static void a_kernel_that_asks_where_it_runs_is_not_sliced(void)
{
    g_free(compare("placed", leave, 0, false));
}

static const char *findings_in_output(const Bench *bench, uint64_t count)
{
    static const SbBuffer bytes = {.name = "y", .type = SB_U8, .count = SIZE, .output_count = SIZE};
    bench->regions[1]->buffer = &bytes;
    sb_undefined_check_output(bench->undefined, bench->regions[1], count);
    return findings_text(bench->pool, &bench->device->state.findings);
}

static void slices_define_just_what_they_write(void)
{
    g_auto(Bench) bench = bench_new(4);
    SbGrid *grid = launch(&bench, "increment");
    g_assert_true(sb_run_in_slices(bench.device));
    finish(&bench, grid);
    g_assert_cmpstr(findings_in_output(&bench, THREADS), ==, "");
    assert_contains(findings_in_output(&bench, THREADS + 1), "unwritten-output");
}

static void garbage_that_is_stored_keeps_its_origin(void)
{
    g_auto(Bench) bench = bench_new(4);
    bench.moves[THREADS - 1].from = bench.regions[1]->address + SIZE - 1;
    SbGrid *grid = launch(&bench, "increment");
    g_assert_false(sb_run_in_slices(bench.device));
    g_assert_true(sb_undefined_any(bench.undefined, bench.regions[1], 0, 1));
    finish(&bench, grid);
    assert_contains(findings_in_output(&bench, THREADS), "uninitialized-read");
}

static void the_steps_of_all_slices_count_against_the_limit(void)
{
    g_auto(Bench) bench = bench_new(4);
    bench.device->policy.step_deadline = 100000;
    SbGrid *grid = launch(&bench, "increment");
    g_assert_true(sb_run_in_slices(bench.device));
    g_assert_true(bench.device->state.exhaustion == sb_time_resource);
    finish(&bench, grid);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(independent_blocks_give_the_same_memory_and_footprint);
    ADD_TEST(blocks_may_read_one_byte_next_to_what_others_write);
    ADD_TEST(a_conflict_between_slices_is_undone_and_then_found);
    ADD_TEST(a_defect_within_a_slice_is_reported_as_without_slices);
    ADD_TEST(a_plain_wait_for_another_slice_ends);
    ADD_TEST(an_atomic_ends_the_slices_only_if_it_is_reached);
    ADD_TEST(a_kernel_that_asks_where_it_runs_is_not_sliced);
    ADD_TEST(slices_define_just_what_they_write);
    ADD_TEST(garbage_that_is_stored_keeps_its_origin);
    ADD_TEST(the_steps_of_all_slices_count_against_the_limit);
    return g_test_run();
}
