/* Generated kernels with every barrier that they need, and with one too few. `-m thorough` tries many more. */
#include "property/program.h"
#include "property/verdict.h"

static uint32_t program_count(void)
{
    return g_test_thorough() ? 5000 : 150;
}

/* Returns the checksums, for the caller to free. */
static uint64_t *run(const Program *program, uint32_t seed, void (*check)(const PtxLaunch *))
{
    size_t total = (size_t)program->blocks * program->threads;
    g_autofree char *ptx = program_ptx(program);
    g_autofree void *slots = g_malloc0_n(total, SLOT_SIZE);
    uint64_t *checksums = g_new0(uint64_t, total);
    const LaunchBuffer buffers[] = {
        {"slots", slots, total * SLOT_SIZE, false},
        {"checksums", checksums, total * sizeof *checksums, true},
    };
    check(&(PtxLaunch){ptx, program->blocks, program->threads, seed, buffers, G_N_ELEMENTS(buffers)});
    return checksums;
}

static void race_free_programs_raise_nothing_and_compute_the_right_values(void)
{
    for (uint32_t seed = 0; seed < 3 * program_count(); seed++) {
        Program program = program_generate(seed);
        size_t size = sizeof(uint64_t) * program.blocks * program.threads;
        g_autofree uint64_t *got = run(&program, seed, assert_no_finding);
        g_autofree uint64_t *want = program_checksums(&program);
        g_assert_cmpmem(got, size, want, size);
    }
}

static void weaken_each(Sync from, Sync to)
{
    unsigned weakened = 0;
    for (uint32_t seed = 0; seed < program_count(); seed++) {
        Program program = program_generate(seed);
        for (Step *step = program.steps; step < program.steps + program.step_count; step++) {
            if (step->sync != from)
                continue;
            step->sync = to;
            g_free(run(&program, seed, assert_data_race));
            step->sync = from;
            weakened++;
        }
    }
    g_assert_cmpuint(weakened, >, program_count() / 2);
}

static void removing_a_block_barrier_raises_a_race(void)
{
    weaken_each(SYNC_BLOCK, SYNC_NONE);
}

static void a_warp_barrier_does_not_replace_a_block_barrier(void)
{
    weaken_each(SYNC_BLOCK, SYNC_WARP);
}

static void removing_a_warp_barrier_raises_a_race(void)
{
    weaken_each(SYNC_WARP, SYNC_NONE);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/barriers/race-free", race_free_programs_raise_nothing_and_compute_the_right_values);
    g_test_add_func("/barriers/block-removed", removing_a_block_barrier_raises_a_race);
    g_test_add_func("/barriers/block-weakened", a_warp_barrier_does_not_replace_a_block_barrier);
    g_test_add_func("/barriers/warp-removed", removing_a_warp_barrier_raises_a_race);
    return g_test_run();
}
