/* `samebits classify`, on arrays that a file sends it. */
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/behaviour.h"
#include "result/store/store.h"

#define ONE_FLOAT "runs: 2\noutputs: {y: {type: f32, count: 1}}\n"

/* A cell of ONE_FLOAT. */
static void add_cell(GString *stream, float first, float second, const char *launches)
{
    const float runs[] = {first, second};
    g_string_append_len(stream, (const char *)runs, sizeof runs);
    g_string_append_printf(stream, "%s\n", launches);
}

static void read_from(void *path)
{
    dup2(open(path, O_RDONLY), STDIN_FILENO);
}

static Command *classify(const char *description, const GString *stream, const char *option)
{
    g_autoptr(Scratch) scratch = scratch_new();
    const char *json = scratch_path(scratch, "result.json");
    const char *argv[] = {
        program_path(), "classify", scratch_write(scratch, "runs.yaml", description, -1), "--json", json, option, NULL};
    const char *input = scratch_write(scratch, "runs.bin", stream->str, (gssize)stream->len);
    char *out, *err;
    int status;
    g_assert_true(g_spawn_sync(NULL, (char **)argv, NULL, 0, read_from, (void *)input, &out, &err, &status, NULL));
    g_assert_true(WIFEXITED(status));
    g_assert_null(strstr(err, "Sanitizer:"));
    g_assert_null(strstr(err, "runtime error:"));
    Command *command = g_new0(Command, 1);
    command->pool = sb_pool_new();
    command->status = WEXITSTATUS(status);
    command->out = sb_pool_own(command->pool, out, g_free);
    command->err = sb_pool_own(command->pool, err, g_free);
    command->result = sb_result_read(command->pool, json, NULL);
    return command;
}

static void runs_get_a_verdict_and_races_are_said_to_be_unchecked(void)
{
    static const struct {
        float second;
        int status;
        const char *description, *option, *verdict;
    } rows[] = {
        {1, 0, ONE_FLOAT, "--contract=bitwise", "bitwise-reproducible"},
        {1.00001F, 0, ONE_FLOAT, NULL, "within-tolerance"},
        {1.00001F, 1, ONE_FLOAT, "--contract=bitwise", "within-tolerance"},
        {1.00001F, 1, ONE_FLOAT "tolerance: {ulp: 2}", NULL, "racy"},
        {1.01F, 1, ONE_FLOAT, NULL, "racy"},
        {1.01F, 0, ONE_FLOAT "tolerance: {rtol: 0.1}", NULL, "within-tolerance"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GString) stream = g_string_new(NULL);
        add_cell(stream, 1, rows[i].second, "");
        g_autoptr(Command) command = classify(rows[i].description, stream, rows[i].option);
        assert_status(command, rows[i].status);
        g_assert_cmpint(assert_verdict(command, "default", rows[i].verdict, NULL)->checks.races, ==, SB_CHECK_OFF);
        assert_contains(command->out, "races were not checked");
    }
}

static void a_step_of_the_sweep_names_the_launch_that_changed(void)
{
    g_autoptr(GString) stream = g_string_new(NULL);
    add_cell(stream, 1, 1, "[{\"kernel\": \"_Z5smallPf\"}]");
    add_cell(stream, 1, 1, "[{\"kernel\": \"_Z5smallPf\"}]");
    add_cell(stream, 2, 2, "[{\"kernel\": \"_Z5largePf\"}]");
    g_autoptr(Command) command = classify(ONE_FLOAT "sweep: {rows: [1, 8, 64]}", stream, NULL);

    const SbFinding *finding =
        assert_finding(command, assert_verdict(command, "default", "mismatch", "sweep"), "sweep", 0);
    assert_contains(finding->message, "between rows=8 and rows=64");
    assert_contains(finding->message, "from small to large");
}

static void what_does_not_fit_the_description_is_refused(void)
{
    static const char *const rows[][3] = {
        {"runs: 3\noutputs: {y: {type: f32, count: 1}}", "", "ends early, at y in run 3"},
        {"runs: 2\noutputs: {y: {type: f16, count: 1}}", "", "not followed by a line"},
        {ONE_FLOAT, "[{}]", "not followed by a line"},
        {ONE_FLOAT "sweep: {rows: [1, 2]}", "", "run 1 of cell 2"},
        {ONE_FLOAT "sweep: {rows: [1, 1.0]}", "", "runs.yaml:3: the sweep has rows=1.0 twice"},
        {ONE_FLOAT "sweep: {rows: [many]}", "", "give a finite number"},
        {ONE_FLOAT "sweep: {rows: []}", "", "gives rows no value"},
        {ONE_FLOAT "sweep: {a: 1, b: 1, c: 1, d: 1, e: 1, f: 1, g: 1}", "", "may have 6 params"},
        {ONE_FLOAT "tolerance: {atol: -1}", "", "negative"},
        {ONE_FLOAT "tolerance: {}", "", "gives atol, rtol or ulp"},
        {ONE_FLOAT "tolerance: {abs: 1}", "", "unknown key 'abs'"},
        {"runs: 1\noutputs: {y: {type: f32, count: 2}}", "", "runs is 1"},
        {"runs: 2\noutputs: {y: {type: f32}}", "", "count is missing"},
        {"runs: 2\noutputs: {y: {count: 1}}", "", "y has no type"},
        {"runs: 2", "", "there is no output"},
        {"", "", "runs.yaml"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GString) stream = g_string_new(NULL);
        add_cell(stream, 1, 1, rows[i][1]);
        g_autoptr(Command) command = classify(rows[i][0], stream, NULL);
        assert_status(command, 2);
        assert_contains(command->err, rows[i][2]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(runs_get_a_verdict_and_races_are_said_to_be_unchecked);
    ADD_TEST(a_step_of_the_sweep_names_the_launch_that_changed);
    ADD_TEST(what_does_not_fit_the_description_is_refused);
    return g_test_run();
}
