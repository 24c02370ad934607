/* Sweeps on the command line, their mistakes, and their way through stored results. */
#include "cli/sweeps.h"

#define ROWS "sweep: {rows: [1, 3, 4]}\n"

static void mistakes_are_refused_with_their_line(void)
{
    static const struct {
        const char *sweep, *message;
    } mistakes[] = {
        {"sweep: {rows: []}", "e.yaml:2: the sweep of rows has no values"},
        {"sweep: {rows: [1, '']}", "e.yaml:2: the sweep of rows has an empty value"},
        {"sweep:\n  rows:\n  - 1000\n  - 2\n  - 1e3", "e.yaml:6: the sweep of rows lists 1000 twice"},
        {"sweep: {row: [1, 2]}", "e.yaml:2: sweep names 'row'"},
        {"sweep: {block: [32, 64]}", "`blocks` lists the block sizes"},
        {"sweep: {sm_count: [0, 2]}", "e.yaml:2: sm_count is 0"},
        {"sweep: {rows: [1, nan]}", "it must be finite"},
        {"sweep: {rows: [1, 2]}\nblocks: [32 * rows]", "e.yaml:3: "},
        {"sweep: [rows]", "e.yaml:2: sweep gives params with their values"},
    };
    g_autoptr(Scratch) scratch = scratch_new();
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        g_autofree char *text = g_strconcat(mistakes[i].sweep, "\n" ROW_SUMS, NULL);
        g_autoptr(Command) run = command_run("run", write_sweep(scratch, "e.yaml", text), "--backend=sim", NULL);
        assert_status(run, 2);
        assert_contains(run->err, mistakes[i].message);
    }
}

static void compared_parts_of_different_sizes_are_refused(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    const char *path = write_sweep(scratch, "e.yaml",
                                   ROWS "params: {rows: 1}\nbuffers: {y: {type: i32, count: rows, output: true}}\n"
                                        "launch: {kernel: count_up, grid: 1, args: [y, 0, rows, 0]}\n");
    g_autoptr(Command) run = command_run("run", path, "--backend=sim", NULL);
    assert_status(run, 2);
    assert_contains(run->err, "e.yaml:4: ");
    assert_contains(run->err, "rows=3");
}

static char *counting_option(const char *param, int count)
{
    GString *option = g_string_new(NULL);
    g_string_printf(option, "--sweep=%s=1", param);
    for (int i = 2; i <= count; i++)
        g_string_append_printf(option, ",%d", i);
    return g_string_free(option, false);
}

static void too_many_cells_are_refused(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *rows = counting_option("rows", 200), *splits = counting_option("splits", 100);
    g_autoptr(Command) run =
        command_run("run", write_sweep(scratch, "e.yaml", ROW_SUMS), "--backend=sim", rows, splits, NULL);
    assert_status(run, 2);
    assert_contains(run->err, "20000 cells; the limit is 16384");
}

static void the_command_line_sweeps_and_pins(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    const char *path = write_sweep(scratch, "e.yaml", ROWS ROW_SUMS);
    g_autoptr(Command) swept = command_run("run", path, "--backend=sim", "--sweep", "rows=1, min(2, 3)", NULL);
    g_assert_cmpuint(assert_verdict(swept, "adaptive", "bitwise-reproducible", NULL)->cell_count, ==, 2);
    g_autoptr(Command) pinned = command_run("run", path, "--backend=sim", "--set=rows=4", NULL);
    g_assert_cmpuint(assert_verdict(pinned, "adaptive", "bitwise-reproducible", NULL)->cell_count, ==, 1);
    g_autoptr(Command) unknown = command_run("run", path, "--backend=sim", "--sweep=row=1,2", NULL);
    assert_status(unknown, 2);
    assert_contains(unknown->err, "there is no param \"row\"");
}

static void the_simulated_device_has_the_swept_sms(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    const char *path = write_sweep(scratch, "e.yaml",
                                   "sweep: {sm_count: [3, 200]}\nbuffers: {y: {type: u32, count: 1, output: true}}\n"
                                   "launch: {kernel: count_sms, grid: 1, block: 1, args: [y]}\n");
    g_autoptr(Command) run = command_run("run", path, "--backend=sim", NULL);
    const SbFinding *finding = assert_finding(run, assert_verdict(run, "default", "mismatch", "sweep"), "sweep", 0);
    assert_contains(finding->why, "y[0] is 3 with");
    assert_contains(finding->why, "and 200 with");
}

static const char *store(Scratch *scratch, const char *name, const char *rest, const char *option)
{
    const char *path = scratch_path(scratch, name);
    g_autoptr(Command) run =
        command_spawn((char *[]){(char *)program_path(), "run", (char *)write_sweep(scratch, "e.yaml", rest),
                                 "--backend=sim", "--json", (char *)path, (char *)option, NULL});
    assert_status(run, 0);
    return path;
}

static void a_baseline_without_the_sweep_still_compares(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    const char *plain = store(scratch, "plain.json", ROW_SUMS, NULL);
    const char *same = store(scratch, "same.json", ROW_SUMS, "--sweep=rows=1,3");
    g_autoptr(Command) unchanged = command_run("diff", plain, same, NULL);
    assert_status(unchanged, 0);

    const char *wider = store(scratch, "wider.json", ROW_SUMS, "--sweep=rows=1,3,4");
    g_autoptr(Command) dependent = command_run("diff", plain, wider, NULL);
    assert_status(dependent, 1);
    assert_contains(dependent->out, "between rows=3 and rows=4");
    g_autoptr(Command) narrowed = command_run("diff", wider, same, NULL);
    assert_status(narrowed, 1);
    assert_contains(narrowed->out, "rows=4");
}

static void shards_merge_and_every_report_shows_the_sweep(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    const char *first = store(scratch, "0.json", ROWS ROW_SUMS, "--shard=0/2");
    const char *second = store(scratch, "1.json", ROWS ROW_SUMS, "--shard=1/2");
    static const char *const formats[] = {"--html", "--junit", "--sarif", "--markdown"};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autoptr(Command) report = command_run("report", first, second, formats[i], "-", NULL);
        assert_status(report, 0);
        assert_contains(report->out, strcmp(formats[i], "--markdown") ? "between rows=3 and rows=4" : "sweep (legal)");
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(mistakes_are_refused_with_their_line);
    ADD_TEST(compared_parts_of_different_sizes_are_refused);
    ADD_TEST(too_many_cells_are_refused);
    ADD_TEST(the_command_line_sweeps_and_pins);
    ADD_TEST(the_simulated_device_has_the_swept_sms);
    ADD_TEST(a_baseline_without_the_sweep_still_compares);
    ADD_TEST(shards_merge_and_every_report_shows_the_sweep);
    return g_test_run();
}
