#include <gsl/gsl_statistics.h>
#include <math.h>

#include "experiment/plan/inputs.h"
#include "support/trial.h"

enum { COUNT = 200000 }; /* several chunks */

static SbJob *load(Trial *trial, const char *buffers, const char *more)
{
    SbJob *job = must_plan(trial, sb_pool_printf(trial->pool,
                                                 "source: k.cu\nparams: {n: %d}\nlaunch: {kernel: k, grid: 1}\n"
                                                 "buffers: {%s, out: {type: u8, count: 2, output: true}}\n%s",
                                                 COUNT, buffers, more));
    g_autoptr(GError) error = NULL;
    sb_pool_own(trial->pool, job, (GDestroyNotify)sb_inputs_release);
    if (sb_inputs_load(job, &error))
        return job;
    trial->message = sb_pool_strdup(trial->pool, error->message);
    return NULL;
}

static GBytes *first_buffer(Trial *trial, const char *buffers, const char *more)
{
    const SbJob *job = trial_expect(trial, load(trial, buffers, more));
    return job->cells[0].buffers[0].data;
}

static void draws_have_their_distributions(void)
{
    g_autoptr(Trial) trial = trial_new();
    const double *uniform = g_bytes_get_data(first_buffer(trial, "x: {type: f64, count: n, init: uniform}", ""), NULL);
    g_assert_cmpfloat_with_epsilon(gsl_stats_mean(uniform, 1, COUNT), 0.5, 0.005);
    g_assert_true(gsl_stats_min(uniform, 1, COUNT) >= 0 && gsl_stats_max(uniform, 1, COUNT) < 1);
    g_assert_cmpfloat_with_epsilon(gsl_stats_correlation(uniform, 1, uniform + 65536, 1, 65536), 0, 0.02);
    double lowest_bits = 0;
    for (size_t i = 0; i < COUNT; i++)
        lowest_bits += fmod(uniform[i] * 0x1p53, 2);
    g_assert_cmpfloat_with_epsilon(lowest_bits / COUNT, 0.5, 0.01);

    GBytes *two_draws = first_buffer(trial, "x: {type: f64, count: n, init: normal - normal}", "");
    g_assert_cmpfloat_with_epsilon(gsl_stats_variance(g_bytes_get_data(two_draws, NULL), 1, COUNT), 2, 0.04);
}

static void contents_depend_only_on_seed_name_and_init(void)
{
    g_autoptr(Trial) trial = trial_new();
    const char *x = "x: {type: f32, count: n, init: normal}";
    g_setenv("SAMEBITS_THREADS", "1", true);
    GBytes *alone = first_buffer(trial, x, "");
    g_setenv("SAMEBITS_THREADS", "3", true);
    const SbJob *job = trial_expect(
        trial, load(trial, "y: {type: f32, count: n, init: normal}, x: {type: f32, count: n, init: normal}",
                    "blocks: [32, 64]\nreference: {launch: {kernel: r, grid: 1}}\n"));
    g_assert_true(g_bytes_equal(alone, job->cells[0].buffers[1].data));
    g_assert_true(job->cells[0].buffers[1].data == job->cells[1].buffers[1].data);
    g_assert_true(job->cells[0].buffers[1].data == job->reference->buffers[1].data);
    g_assert_false(g_bytes_equal(alone, job->cells[0].buffers[0].data));
    g_assert_false(g_bytes_equal(alone, first_buffer(trial, x, "seed: 1\n")));
}

static void elements_are_exact(void)
{
    g_autoptr(Trial) trial = trial_new();
    const SbJob *job = trial_expect(trial, load(trial,
                                                "x: {type: u64, count: n, init: 2 ** 63 + i * block}, "
                                                "c: {type: i16, count: n, init: -n // 100}",
                                                "blocks: [32, 64]\n"));
    for (size_t cell = 0; cell < 2; cell++)
        g_assert_cmpuint(sb_element_get(SB_U64, g_bytes_get_data(job->cells[cell].buffers[0].data, NULL), 70001), ==,
                         (1ull << 63) + (70001 * 32 << cell));
    const SbBuffer *constant = &job->cells[0].buffers[1];
    g_assert_true(constant->fill == SB_FILL_CONSTANT && constant->constant == (uint16_t)-2000 && !constant->data);
}

static void the_first_element_that_does_not_fit_is_named(void)
{
    g_autoptr(Trial) trial = trial_new();
    assert_refused(trial, load(trial, "x: {type: u16, count: n, init: i}", ""),
                   "e.yaml:4: 'i' gives 65536 for x[65536], which does not fit u16");
    assert_refused(trial, load(trial, "x: {type: i32, count: n, init: i / 2}", ""), "0.5 for x[1]");
    assert_refused(trial, load(trial, "x: {type: f32, count: n, init: 1 / (i - 5)}", ""), "x[5]: division by zero");
}

static void files_give_inputs_and_references(void)
{
    g_autoptr(Trial) trial = trial_new();
    scratch_write(trial->scratch, "é x.bin", "abcd", -1);
    scratch_write(trial->scratch, "want.bin", "ok", -1);
    const SbJob *job =
        trial_expect(trial, load(trial, "x: {type: u16, file: é x.bin}", "reference: {files: {out: want.bin}}\n"));
    const SbBuffer *buffers = job->cells[0].buffers;
    g_assert_cmpmem(g_bytes_get_data(buffers[0].data, NULL), sb_buffer_size(&buffers[0]), "abcd", 4);
    g_assert_cmpmem(g_bytes_get_data(buffers[1].expected, NULL), g_bytes_get_size(buffers[1].expected), "ok", 2);
    assert_refused(trial,
                   trial_plan(trial, "source: k.cu\nlaunch: {kernel: k, grid: 1}\n"
                                     "buffers: {x: {type: u8, count: 3, file: want.bin, output: true}}\n"),
                   "holds 2 elements, but the count of x is 3");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/inputs/draws-have-their-distributions", draws_have_their_distributions);
    g_test_add_func("/inputs/contents-depend-only-on-seed-name-and-init", contents_depend_only_on_seed_name_and_init);
    g_test_add_func("/inputs/elements-are-exact", elements_are_exact);
    g_test_add_func("/inputs/the-first-element-that-does-not-fit-is-named",
                    the_first_element_that_does_not_fit_is_named);
    g_test_add_func("/inputs/files-give-inputs-and-references", files_give_inputs_and_references);
    return g_test_run();
}
