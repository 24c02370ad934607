#include "sim/simulate.h"

static Simulation simulate_text(Trial *trial, const char *settings)
{
    return simulate(trial, prepare_job(trial, "backend.cu", settings), 4);
}

static void seed_alone_decides_the_result(void)
{
    g_autoptr(Trial) trial = trial_new();
    SbJob *job = prepare_job(trial, "backend.cu", "runs: 9\nlaunch: [{kernel: adds_and_races, grid: 8, args: *data}]");
    g_setenv("SAMEBITS_THREADS", "1", true);
    Simulation serial = simulate(trial, job, 1);
    g_setenv("SAMEBITS_THREADS", "4", true);
    Simulation parallel = simulate(trial, job, 8);
    g_assert_cmpuint(serial.distinct, ==, 9);
    g_assert_true(sb_digest_equal(serial.digest, parallel.digest));
    g_assert_cmpstr(findings_text(trial->pool, &serial.findings), ==, findings_text(trial->pool, &parallel.findings));
    job->seed++;
    g_assert_false(sb_digest_equal(serial.digest, simulate(trial, job, 8).digest));
}

static void arguments_and_results_may_be_registers(void)
{
    g_autoptr(Trial) trial = trial_new();
    const SbJob *job = prepare_job(trial, "registers.ptx",
                                   "runs: 2\nvariants: {one: {buffers: {out: {output: false}},\n"
                                   "  launch: [{kernel: factorials, grid: 1, block: 6, args: [sum]}]}}");
    static const float want[1024] = {2.5f, 2.5f, 5, 15, 60, 300};
    SbDigest digests[6] = {0};
    SbOutcome outcome = {.pool = trial->pool, .digests = digests};
    g_autoptr(SbSim) sim = sb_sim_new();
    g_assert_true(sb_backend_sim.load(sim, job, job->cells, SB_ROLE_SUBJECT, &(uint32_t){0}, NULL));
    g_assert_true(sb_backend_sim.run(sim, &(SbBatch){.count = 1}, &outcome, NULL));
    g_assert_cmpstr(findings_text(trial->pool, &outcome.findings), ==, "");
    g_assert_true(sb_digest_equal(digests[5], sb_digest(want, sizeof want)));
}

static void printf_is_formatted_and_capped(void)
{
    g_autoptr(Trial) trial = trial_new();
    Simulation one = simulate_text(trial, "runs: 2\nlaunch: [{kernel: prints, grid: 1, block: 1, args: *data}]");
    g_assert_cmpstr(one.printed, ==, "-1  1.50|ab  |10000000000 z 7%   9\n");
    Simulation many = simulate_text(trial, "runs: 2\nlaunch: [{kernel: prints, grid: 40, args: *data}]");
    g_assert_cmpuint(strlen(many.printed), <, 70000);
    assert_contains(many.printed, "cut off");
}

static void slow_kernel_is_a_timeout_not_a_deadlock(void)
{
    g_autoptr(Trial) trial = trial_new();
    Simulation slow =
        simulate_text(trial, "timeout: 0.2\nlaunch: [{kernel: counts_for_ever, grid: 1, block: 1, args: *data}]");
    g_assert_cmpuint(slow.findings.count, ==, 1);
    g_assert_cmpint(slow.findings.items[0].cause, ==, SB_CAUSE_TIMEOUT);
    assert_contains(slow.findings.items[0].why, "does not show that the kernel is wrong");
}

static void unwritten_outputs_are_counted(void)
{
    g_autoptr(Trial) trial = trial_new();
    Simulation tail =
        simulate_text(trial, "runs: 2\nvariants: {v: {buffers: {raw: {output: {count: 1003}, type: i32, count: n}},"
                             " launch: [{kernel: leaves_a_tail, grid: 4, args: *data}]}}");
    g_assert_cmpint(tail.findings.items[0].cause, ==, SB_CAUSE_UNWRITTEN_OUTPUT);
    assert_contains(tail.findings.items[0].message,
                    "3 of 1003 elements of raw are never written; the first is raw[1000]");
}

static void waived_race_does_not_hide_a_fault(void)
{
    g_autoptr(Trial) trial = trial_new();
    const SbJob *job = prepare_job(trial, "races.cu",
                                   "runs: 9\nallow: [{cause: data-race, reason: harmless}]\n"
                                   "launch: [{kernel: fault_that_follows_from_a_race, grid: 1, args: *data}]");
    Simulation waived = simulate(trial, job, 4);
    g_assert_true(sb_findings_have(&waived.findings, SB_KIND_FAULT));
}

static void assert_line_says(const char *file, int line, const char *comment)
{
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents(file, &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    assert_contains(lines[line - 1], comment);
}

static void a_stack_has_real_and_inlined_calls(void)
{
    g_autoptr(Trial) trial = trial_new();
    Simulation racy =
        simulate_text(trial, "runs: 2\nlaunch: [{kernel: races_through_helpers, grid: 1, block: 2, args: *data}]");
    g_assert_cmpuint(racy.findings.count, ==, 2);
    const SbSite *site = racy.findings.items[0].sites;
    g_assert_cmpuint(site->stack_count, ==, 2);
    assert_line_says(site->file, site->line, "the store");
    assert_line_says(site->stack[0].file, site->stack[0].line, "the first call");
    assert_line_says(site->stack[1].file, site->stack[1].line, "the outer call");
    g_assert_cmpstr(site->function, ==, "put");
    g_assert_cmpstr(site->stack[0].function, ==, "put_twice");
    g_assert_cmpstr(site->stack[1].function, ==, "races_through_helpers");
}

/* A large input has no shadow until a run shows that it is written. */
static void a_race_on_a_large_input_is_found(void)
{
    g_autoptr(Trial) trial = trial_new();
    const SbJob *job = prepare_job(trial, "races.cu",
                                   "runs: 3\nvariants: {v: {params: {n: 2 ** 18}, launch: [{kernel: "
                                   "late_write_to_an_input, grid: 1, block: 64, args: *data}]}}");
    Simulation racy = simulate(trial, job, 4);
    assert_contains(findings_text(trial->pool, &racy.findings), "of zero[0], in global memory");
    g_assert_true(sb_findings_have(&racy.findings, SB_KIND_DEFECT));
}

static SbSimReport check_within(Trial *trial, const char *settings, double seconds)
{
    const SbJob *job = prepare_job(trial, "backend.cu", settings);
    SbSimReport result;
    sb_sim_check(trial->pool, job, sb_first_cell(job), seconds, &result);
    return result;
}

static void a_budgeted_check_makes_a_few_whole_runs(void)
{
    g_autoptr(Trial) trial = trial_new();
    SbSimReport small = check_within(trial, "launch: [{kernel: adds, grid: 8, args: *data}]", 100);
    g_assert_true(small.coverage == SB_COVERAGE_DONE && small.varied && small.runs == 4);
    g_assert_cmpuint(small.findings.count, ==, 1);
    g_assert_cmpint(small.findings.items[0].cause, ==, SB_CAUSE_FLOAT_ATOMIC_ORDER);
}

static void a_budgeted_check_finds_a_race_in_a_launch_that_cannot_finish(void)
{
    g_autoptr(Trial) trial = trial_new();
    SbSimReport racy =
        check_within(trial, "launch: [{kernel: long_and_racy, grid: 65536, block: 64, args: *data}]", 0.5);
    g_assert_cmpint(racy.coverage, ==, SB_COVERAGE_REDUCED);
    assert_contains(racy.detail, "of 65536 blocks of long_and_racy");
    g_assert_true(sb_findings_have(&racy.findings, SB_KIND_DEFECT));
    SbSimReport right =
        check_within(trial, "launch: [{kernel: long_and_right, grid: 65536, block: 64, args: *data}]", 0.5);
    g_assert_true(right.coverage == SB_COVERAGE_REDUCED && right.findings.count == 0);
}

static void a_budgeted_check_blames_nothing_on_skipped_blocks(void)
{
    g_autoptr(Trial) trial = trial_new();
    SbSimReport reduced = check_within(trial,
                                       "launch: [{kernel: numbers_places, grid: 2000000000, args: *data},"
                                       " {kernel: uses_places, grid: 1, args: *data}]",
                                       0.5);
    g_assert_cmpint(reduced.coverage, ==, SB_COVERAGE_REDUCED);
    g_assert_cmpstr(findings_text(trial->pool, &reduced.findings), ==, "");
}

static void a_budgeted_check_names_what_it_lacks(void)
{
    g_autoptr(Trial) trial = trial_new();
    SbSimReport report = check_within(trial, "launch: [{kernel: discards_a_line, grid: 1, args: *data}]", 100);
    g_assert_true(report.coverage == SB_COVERAGE_UNSUPPORTED && report.findings.count == 0);
    assert_contains(report.detail, "discard.global.L2 at backend.cu:");
}

static void estimate_extrapolates_from_a_sample(void)
{
    g_autoptr(Trial) trial = trial_new();
    const SbJob *small = prepare_job(trial, "backend.cu", "launch: [{kernel: adds, grid: 10, args: *data}]");
    const SbJob *huge = prepare_job(trial, "backend.cu", "launch: [{kernel: adds, grid: 1000000000, args: *data}]");
    g_assert_cmpfloat(sb_sim_estimate(huge, huge->cells).seconds, >,
                      1000 * sb_sim_estimate(small, small->cells).seconds);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
#define ADD(name) g_test_add_func("/sim/" #name, name)
    ADD(seed_alone_decides_the_result);
    ADD(arguments_and_results_may_be_registers);
    ADD(printf_is_formatted_and_capped);
    ADD(slow_kernel_is_a_timeout_not_a_deadlock);
    ADD(unwritten_outputs_are_counted);
    ADD(a_race_on_a_large_input_is_found);
    ADD(a_stack_has_real_and_inlined_calls);
    ADD(waived_race_does_not_hide_a_fault);
    ADD(a_budgeted_check_makes_a_few_whole_runs);
    ADD(a_budgeted_check_finds_a_race_in_a_launch_that_cannot_finish);
    ADD(a_budgeted_check_blames_nothing_on_skipped_blocks);
    ADD(a_budgeted_check_names_what_it_lacks);
    ADD(estimate_extrapolates_from_a_sample);
    return g_test_run();
}
