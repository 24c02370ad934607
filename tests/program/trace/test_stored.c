/* trace's logic, on what a GPU observed. The records there are of format 1, and every later release must pass with
 * them. */
#include "judge/judge.h"
#include "program/trace/diverge/divergence.h"
#include "program/trace/observed.h"
#include "program/trace/replays.h"
#include "result/diff/diff.h"
#include "result/merge/merge.h"
#include "result/store/store.h"

static SbLogSet log_set_of(SbPool *pool, const char *name)
{
    SbLogSet set;
    g_assert_true(sb_log_set_read(pool, sb_pool_printf(pool, "%s/%s", captured, name), &set, NULL));
    return set;
}

static GBytes *bytes_of(SbPool *pool, const char *name)
{
    char *data;
    size_t size;
    g_assert_true(g_file_get_contents(sb_pool_printf(pool, "%s/%s", captured, name), &data, &size, NULL));
    return sb_pool_own_bytes(pool, g_bytes_new_take(data, size));
}

static void a_record_cut_anywhere_opens_and_never_diverges(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbLogSet whole = log_set_of(pool, "steady.record");
    size_t size;
    const void *data = g_bytes_get_data(bytes_of(pool, "none.record"), &size);
    for (size_t cut = sizeof(SbLogHeader); cut < size; cut += cut < 2000 ? 7 : 499) {
        g_autoptr(SbPool) scratch = sb_pool_new();
        const SbLog *log = sb_log_parse(scratch, "cut", sb_pool_own(scratch, g_memdup2(data, cut), g_free), cut, NULL);
        g_assert_nonnull(log);
        g_assert_cmpint(sb_divergence(scratch, &whole, &(SbLogSet){"cut", &log, 1}, NULL).agreement, ==,
                        SB_RECORDS_INCOMPLETE);
    }
}

static void other_bytes_on_the_host_are_no_pass_while_writes_are_unchecked(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbLogSet stable = log_set_of(pool, "steady.record");
    size_t size;
    const void *data = g_bytes_get_data(bytes_of(pool, "none.record"), &size);
    const SbLog *log = sb_log_parse(pool, "edited", data, size, NULL);
    SbCopyFrame *download = (SbCopyFrame *)log->events[log->event_count - 1];
    g_assert_cmpuint(download->kind, ==, SB_COPY_DOWNLOAD);
    download->digest++;
    SbDivergence divergence = sb_divergence(pool, &stable, &(SbLogSet){"edited", &log, 1}, NULL);
    g_assert_cmpint(divergence.agreement, ==, SB_RECORDS_INCOMPLETE);
    assert_contains(divergence.text, "the bytes copied to the host differ");
}

static void damage_and_other_files_are_refused_by_name(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autoptr(Scratch) scratch = scratch_new();
    const char *stable = sb_pool_printf(pool, "%s/steady.record", captured);
    size_t size;
    const void *data = g_bytes_get_data(bytes_of(pool, "steady.record"), &size);
    const struct {
        size_t offset;
        const char *message;
    } damages[] = {{0, "is not a record"},
                   {offsetof(SbLogHeader, version), "is a record of format 99"},
                   {sizeof(SbLogHeader) + offsetof(SbFrame, kind), "is damaged at byte 24"}};
    for (size_t i = 0; i < G_N_ELEMENTS(damages); i++) {
        g_autofree char *copy = g_memdup2(data, size);
        copy[damages[i].offset] = 99;
        g_autoptr(Command) diff =
            command_run("diff", stable, scratch_write(scratch, "é b.record", copy, (ssize_t)size), NULL);
        assert_status(diff, 2);
        assert_contains(diff->err, "é b.record");
        assert_contains(diff->err, damages[i].message);
    }
}

static void ignored_kernels_are_left_out(void)
{
    g_autofree char *a = g_strdup_printf("%s/entries1.record", captured),
                    *b = g_strdup_printf("%s/entries2.record", captured);
    g_autoptr(Command) diff = command_run("diff", "--ignore", "of 2 kernels$", a, b, NULL);
    assert_status(diff, 0);
    assert_contains(diff->out, "The runs agree: 8 launches");
}

static void contracts_and_waivers_hold_as_in_run(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbLogSet set = log_set_of(pool, "verdicts.log");
    regex_t queues;
    g_assert_cmpint(regcomp(&queues, "queue", REG_NOSUB), ==, 0);
    SbKernelWaiver waiver = {{.cause = SB_CAUSE_UNEXPLAINED, .reason = "sorted later"}, &queues};
    SbResult result = sb_replays_result(
        pool, &(SbTraceJob){"scenes", .required[SB_CONTRACT_RUN_TO_RUN] = true, .waivers = &waiver, .waiver_count = 1},
        &set);
    regfree(&queues);
    g_assert_true(kernel_named(&result, "in_place")->passed);
    g_assert_false(kernel_named(&result, "atomic_sum")->passed);
    g_assert_false(kernel_named(&result, "lost_updates")->passed);
    g_assert_true(kernel_named(&result, "fill_queue")->passed);
    g_assert_cmpstr(kernel_named(&result, "fill_queue")->findings.items[0].waiver, ==, "sorted later");
}

static void rounding_in_one_output_does_not_excuse_another(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    const SbResult *result = scene_result(pool, "verdicts");
    SbVariantResult both = *kernel_named(result, "atomic_sum");
    const SbVariantResult *racy = kernel_named(result, "lost_updates");
    *SB_APPEND(pool, both.cells, both.cell_count) = racy->cells[0];
    sb_variant_add_all(pool, &both, racy);
    sb_judge(pool, &both);
    g_assert_cmpint(both.verdict, ==, SB_VERDICT_RACY);
    g_assert_cmpint(both.causes[0], ==, SB_CAUSE_UNEXPLAINED);
    g_assert_false(both.passed);

    *SB_APPEND(pool, both.policy.waivers, both.policy.waiver_count) =
        (SbWaiver){.cause = SB_CAUSE_UNEXPLAINED, .reason = "a workspace"};
    sb_judge(pool, &both);
    g_assert_true(both.passed);
}

static void a_baseline_compares_verdicts_and_not_bits(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    const SbResult *verdicts = scene_result(pool, "verdicts"), *killed = scene_result(pool, "killed");
    /* Both have a steady in_place, on other data. */
    SbDiff grown = sb_diff(pool, killed, verdicts), shrunk = sb_diff(pool, verdicts, killed);
    g_assert_cmpint(sb_most_severe_change(&grown.variants[0].changes), >, SB_CHANGE_IMPROVEMENT);
    g_assert_cmpuint(grown.counts[SB_CHANGE_REGRESSION], ==, 3);
    g_assert_cmpuint(shrunk.counts[SB_CHANGE_REGRESSION], ==, verdicts->kernel_count - 1);
}

static void a_trace_is_stored_and_merged_whole(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *text = sb_result_text(scene_result(pool, "entries"));
    const SbResult *read = sb_result_read(pool, scratch_write(scratch, "trace.json", text, -1), NULL);
    SbResult merged = sb_merge(pool, &read, 1);
    g_autofree char *again = sb_result_text(&merged);
    g_assert_cmpstr(again, ==, text);
    assert_contains(text, "under stream capture");
}

static void nothing_seen_is_never_a_pass(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbResult result = sb_replays_result(pool, &(SbTraceJob){.program = "true"}, &(SbLogSet){0});
    g_assert_cmpuint(result.problem_count, ==, 1);
    assert_contains(result.problems[0], "no kernel launch was seen");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autofree char *folder = source_path("tests/trace/captured");
    captured = folder;
    add_replay_tests();
    add_record_tests();
    ADD_TEST(a_record_cut_anywhere_opens_and_never_diverges);
    ADD_TEST(other_bytes_on_the_host_are_no_pass_while_writes_are_unchecked);
    ADD_TEST(damage_and_other_files_are_refused_by_name);
    ADD_TEST(ignored_kernels_are_left_out);
    ADD_TEST(contracts_and_waivers_hold_as_in_run);
    ADD_TEST(rounding_in_one_output_does_not_excuse_another);
    ADD_TEST(a_baseline_compares_verdicts_and_not_bits);
    ADD_TEST(a_trace_is_stored_and_merged_whole);
    ADD_TEST(nothing_seen_is_never_a_pass);
    return g_test_run();
}
