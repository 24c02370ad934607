#include "program/trace/observed.h"

Command *diff_records(const char *first, const char *second)
{
    g_autofree char *a = g_strdup_printf("%s/%s.record", captured, first),
                    *b = g_strdup_printf("%s/%s.record", captured, second);
    return command_run("diff", a, b, NULL);
}

/* The text lasts until the test program ends. */
G_GNUC_PRINTF(1, 2) static const char *with(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_intern_string(text);
}

/* Each step has five launches. */
static int faulty_launch(int within_step)
{
    return 5 * scale.faulty_step + within_step;
}

/* Either way round. */
static void expect(const char *first, const char *second, int status, const char *const *parts)
{
    for (int swapped = 0; swapped < 2; swapped++) {
        g_autoptr(Command) diff = swapped ? diff_records(second, first) : diff_records(first, second);
        assert_status(diff, status);
        for (const char *const *part = parts; *part; part++)
            assert_contains(diff->out, *part);
    }
}

static void addresses_and_stale_data_are_no_divergence(void)
{
    expect("steady", "none", 0,
           (const char *[]){with("The runs agree: %d launches", 5 * scale.steps), "Not checked in full", NULL});
}

static void other_data_from_the_host_is_told_from_a_flaky_kernel(void)
{
    expect("steady", "data", 1,
           (const char *[]){with("launch %d: its inputs already differed", faulty_launch(0)),
                            with("forward, its launch %d", scale.faulty_step), with("step %d", scale.faulty_step),
                            "arg0 held data from the host", NULL});
    expect("steady", "scalar", 1,
           (const char *[]){with("launch %d: its inputs already differed", faulty_launch(0)), "another value as arg3",
                            NULL});
    expect("steady", "clock", 1,
           (const char *[]){with("launch %d: the same inputs gave different outputs", faulty_launch(3)),
                            with("gradient, its launch %d", scale.faulty_step), "In arg2",
                            with("--kernel gradient --skip %d", scale.faulty_step), NULL});
}

static void another_kernel_is_named(void)
{
    expect("steady", "kernel", 1,
           (const char *[]){with("launch %d: a different kernel ran", faulty_launch(4)),
                            with("update, its launch %d", scale.faulty_step), "decay, its launch 0", NULL});
}

static void a_crashed_run_is_compared_as_far_as_it_goes(void)
{
    expect("steady", "crash", 2,
           (const char *[]){with("agree as far as they go: %d launches", faulty_launch(5)), "crash.record is cut short",
                            NULL});
    expect("clock", "crash", 1, (const char *[]){with("launch %d", faulty_launch(3)), NULL});
}

static void threads_may_take_turns_as_they_like(void)
{
    expect("threads1", "threads2", 0,
           (const char *[]){with("The runs agree: %d launches", scale.thread_launches), NULL});
}

static void each_process_is_compared_with_its_like(void)
{
    expect("children1", "children2", 0,
           (const char *[]){"rank 1:\nThe runs agree", "rank 1, process 2:\nThe runs agree", NULL});
    expect("children1", "steady", 1, (const char *[]){"a different kernel ran", "has no process to match it", NULL});
}

static void a_graph_is_one_launch(void)
{
    expect("entries1", "entries2", 1,
           (const char *[]){"the same inputs gave different outputs", "of 2 kernels", "In node1.arg1",
                            "floating-point atomics", NULL});
}

void a_command_is_repeated_until_a_run_differs(void)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    const char *report = captured_text(pool, "rare", "report");
    assert_contains(report, "Run 3 (rare.record.again) against the first");
    assert_contains(report, with("gradient, its launch %d", scale.faulty_step));
}

void add_record_tests(void)
{
    ADD_TEST(addresses_and_stale_data_are_no_divergence);
    ADD_TEST(other_data_from_the_host_is_told_from_a_flaky_kernel);
    ADD_TEST(another_kernel_is_named);
    ADD_TEST(a_crashed_run_is_compared_as_far_as_it_goes);
    ADD_TEST(threads_may_take_turns_as_they_like);
    ADD_TEST(each_process_is_compared_with_its_like);
    ADD_TEST(a_graph_is_one_launch);
}
