/* Generated kernels with every barrier that they need, and with one too few. `-m thorough` tries many more. */
#include "property/program.h"
#include "property/verdict.h"

static uint32_t program_count(void)
{
    return g_test_thorough() ? 3000 : 30;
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

/* Divides the size of one barrier at a time. */
static void weaken_each(unsigned divisor)
{
    unsigned weakened = 0;
    for (uint32_t seed = 0; seed < program_count(); seed++) {
        const Program whole = program_generate(seed);
        for (unsigned i = 0; i < whole.step_count; i++) {
            if (whole.steps[i].sync == 1)
                continue;
            Program program = whole;
            program.steps[i].sync = MAX(whole.steps[i].sync / divisor, 1);
            g_free(run(&program, seed, assert_data_race));
            weakened++;
        }
    }
    g_assert_cmpuint(weakened, >, program_count());
}

static void removing_a_barrier_raises_a_race(void)
{
    weaken_each(UINT_MAX);
}

static void splitting_a_barrier_in_two_raises_a_race(void)
{
    weaken_each(2);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/barriers/race-free", race_free_programs_raise_nothing_and_compute_the_right_values);
    g_test_add_func("/barriers/removed", removing_a_barrier_raises_a_race);
    g_test_add_func("/barriers/split", splitting_a_barrier_in_two_raises_a_race);
    return g_test_run();
}
