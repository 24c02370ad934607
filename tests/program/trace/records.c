#include "program/trace/observed.h"

Command *diff_records(const char *first, const char *second)
{
    g_autofree char *a = g_strdup_printf("%s/%s.record", captured, first),
                    *b = g_strdup_printf("%s/%s.record", captured, second);
    return command_run("diff", a, b, NULL);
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
    expect("steady", "none", 0, (const char *[]){"The runs agree: 200 launches", "Not checked in full", NULL});
}

static void other_data_from_the_host_is_told_from_a_flaky_kernel(void)
{
    expect("steady", "data", 1,
           (const char *[]){"launch 185: its inputs already differed", "forward, its launch 37", "step 37",
                            "arg0 held data from the host", NULL});
    expect("steady", "scalar", 1,
           (const char *[]){"launch 185: its inputs already differed", "another value as arg3", NULL});
    expect("steady", "clock", 1,
           (const char *[]){"launch 188: the same inputs gave different outputs", "gradient, its launch 37", "In arg2",
                            "--kernel gradient --skip 37", NULL});
}

static void another_kernel_is_named(void)
{
    expect(
        "steady", "kernel", 1,
        (const char *[]){"launch 189: a different kernel ran", "update, its launch 37", "decay, its launch 0", NULL});
}

static void a_crashed_run_is_compared_as_far_as_it_goes(void)
{
    expect("steady", "crash", 2,
           (const char *[]){"agree as far as they go: 190 launches", "crash.record is cut short", NULL});
    expect("clock", "crash", 1, (const char *[]){"launch 188", NULL});
}

static void threads_may_take_turns_as_they_like(void)
{
    expect("threads1", "threads2", 0, (const char *[]){"The runs agree: 160 launches", NULL});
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
