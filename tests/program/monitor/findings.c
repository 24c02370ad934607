#include "program/monitor/findings.h"

#include "result/store/store.h"

static SceneRunner *run_scene;
static const char *const NO_OPTIONS[] = {NULL};

GStrv monitor_argv(Scratch *scratch, const char *const *options, const char *program, const char *scene,
                   bool is_repaired)
{
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    const char *const before[] = {
        program_path(), "check", "--backend=gpu", "--json", scratch_path(scratch, "r.json"), NULL};
    const char *const after[] = {"--", program, scene, is_repaired ? "repaired" : NULL, NULL};
    for (const char *const *const *list = (const char *const *[]){before, options, after, NULL}; *list; list++)
        for (const char *const *word = *list; *word; word++)
            g_strv_builder_add(argv, *word);
    return g_strv_builder_end(argv);
}

Command *with_result(Command *command, Scratch *scratch)
{
    command->result = sb_result_read(command->pool, scratch_path(scratch, "r.json"), NULL);
    if (!command->result)
        g_error("no result:\n%s%s", command->out, command->err);
    return command;
}

/* 0 for NULL. */
static int line_of(const char *mark)
{
    if (!mark)
        return 0;
    g_autofree char *path = source_path(SCENES_FOLDER "/scenes.cu"), *text = NULL,
                    *comment = g_strdup_printf("// %s\n", mark);
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    int line = 1;
    for (const char *at = text, *end = strstr(text, comment); at < end; at++)
        line += *at == '\n';
    return line;
}

static bool has_line(const SbFinding *finding, const char *file, int line)
{
    for (const SbSite *site = finding->sites; line && site < finding->sites + finding->site_count; site++)
        for (size_t depth = 0; depth <= site->stack_count; depth++)
            if (sb_site_frame(site, depth).line == line && g_str_has_suffix(sb_site_frame(site, depth).file, file))
                return true;
    return !line;
}

const SbFinding *find_at_lines(const Command *run, SbCause cause, bool is_note, const char *file, int first, int second)
{
    for (const SbVariantResult *variant = run->result->kernels;
         variant < run->result->kernels + run->result->kernel_count; variant++) {
        const SbFindings *list = is_note ? &variant->notes : &variant->findings;
        for (const SbFinding *finding = list->items; finding < list->items + list->count; finding++)
            if (finding->cause == cause && has_line(finding, file, first) && has_line(finding, file, second))
                return finding;
    }
    return NULL;
}

static const SbFinding *find(const Command *run, SbCause cause, bool is_note, const char *first, const char *second)
{
    return find_at_lines(run, cause, is_note, "scenes.cu", line_of(first), line_of(second));
}

static const SbFinding *expect(const Command *run, SbCause cause, bool is_note, const char *first, const char *second)
{
    const SbFinding *finding = find(run, cause, is_note, first, second);
    if (!finding)
        g_error("no %s at %s and %s:\n%s%s", sb_cause_names[cause], first, second, run->out, run->err);
    return finding;
}

static const SbVariantResult *kernel_named(const Command *run, const char *name)
{
    for (size_t i = 0; i < run->result->kernel_count; i++)
        if (strcmp(run->result->kernels[i].kernel.short_name, name) == 0)
            return &run->result->kernels[i];
    g_error("no kernel %s:\n%s%s", name, run->out, run->err);
}

typedef struct {
    const char *scene;
    SbCause cause;
    const char *marks[2];
    const char *repaired_output;
} Defect;

static const Defect DEFECTS[] = {
    {"streams", SB_CAUSE_STREAM_RACE, {"PRODUCER", "CONSUMER"}, "sum 16256\n"},
    {"stream_query", SB_CAUSE_STREAM_RACE, {"QUERIED", "UNHEEDING"}, "sum 16256\n"},
    {"event_query", SB_CAUSE_STREAM_RACE, {"QUERIED", "UNHEEDING"}, "sum 16256\n"},
    {"overrun", SB_CAUSE_ILLEGAL_ACCESS, {"OVERRUN", NULL}, "sum 64\n"},
    {"overrun_into_padding", SB_CAUSE_ILLEGAL_ACCESS, {"OVERRUN", NULL}, "sum 64\n"},
    {"host", SB_CAUSE_STREAM_RACE, {"PINNED_COPY", "PINNED_READ"}, "sum 5\n"},
    {"pool", SB_CAUSE_STREAM_RACE, {"POOL_USE", "POOL_FREE"}, "sum 16256\n"},
    {"graph", SB_CAUSE_STREAM_RACE, {"BRANCH", "JOIN"}, "sum 256\n"},
    {"blocks", SB_CAUSE_DATA_RACE, {"SCATTER", NULL}, "sum 64\n"},
    {"shared", SB_CAUSE_DATA_RACE, {"REVERSE", NULL}, "sum 8256\n"},
    {"unwritten", SB_CAUSE_UNINITIALIZED_READ, {"BINS", "HISTOGRAM"}, "sum 256\n"},
    {"address", SB_CAUSE_UNINITIALIZED_READ, {"INDICES", "GATHER"}, "sum 0\n"},
};

static const Defect DEFECTS_OF_OVERLAP[] = {
    {"lone_wait", SB_CAUSE_STREAM_RACE, {"LONE_WAIT", "DEPENDENT"}, "sum 8128\n"},
    {"late_wait_in_graph", SB_CAUSE_STREAM_RACE, {"LATE_WAIT", "DEPENDENT"}, "sum 8128\n"},
    {"early_trigger", SB_CAUSE_STREAM_RACE, {"EARLY_TRIGGER", "DEPENDENT"}, "sum 8128\n"},
};

static void is_found_in_machine_code_and_its_repair_passes(const void *data)
{
    const Defect *defect = data;
    g_autoptr(Command) broken = run_scene(NO_OPTIONS, defect->scene, false, false);
    assert_status(broken, 1);
    g_assert_cmpstr(expect(broken, defect->cause, false, defect->marks[0], defect->marks[1])->evidence, ==,
                    SB_EVIDENCE_INSTRUMENTED);
    g_autoptr(Command) repaired = run_scene(NO_OPTIONS, defect->scene, true, false);
    assert_status(repaired, 0);
    g_assert_true(g_str_has_prefix(repaired->out, defect->repaired_output));
    g_assert_cmpstr(repaired->result->kernels[0].backend, ==, "gpu");
    assert_contains(repaired->out, "On a GPU, most accesses out of bounds are not seen");
}

static void a_pair_that_a_fence_may_order_is_a_note_until_the_simulator_has_looked(void)
{
    g_autoptr(Command) unsure = run_scene(NO_OPTIONS, "fenced", false, false);
    assert_status(unsure, 0);
    assert_contains(expect(unsure, SB_CAUSE_DATA_RACE, true, NULL, NULL)->why, "the kernel has fences");
    g_assert_cmpint(kernel_named(unsure, "total_in_last_block")->checks.races, ==, SB_CHECK_REDUCED);
    g_autoptr(Command) sure = run_scene(NO_OPTIONS, "fenced", false, true);
    assert_status(sure, 0);
    g_assert_null(find(sure, SB_CAUSE_DATA_RACE, true, NULL, NULL));
    g_assert_cmpint(kernel_named(sure, "total_in_last_block")->checks.races, ==, SB_CHECK_DONE);
}

static void with_ptx_the_simulator_finds_the_race(void)
{
    g_autoptr(Command) run = run_scene(NO_OPTIONS, "shared", false, true);
    assert_status(run, 1);
    g_assert_cmpstr(expect(run, SB_CAUSE_DATA_RACE, false, "REVERSE", NULL)->evidence, ==, SB_EVIDENCE_SIMULATOR);
}

static void rounding_is_legal_and_has_its_launch(void)
{
    g_autoptr(Command) run = run_scene(NO_OPTIONS, "rounding", false, false);
    assert_status(run, 0);
    expect(run, SB_CAUSE_FLOAT_ATOMIC_ORDER, false, "ROUNDING", NULL);
    g_assert_cmpint(kernel_named(run, "add_floats")->verdict, ==, SB_VERDICT_WITHIN_TOLERANCE);
}

static void the_monitor_rests_says_so_and_wakes_for_what_is_new(void)
{
    g_autoptr(Command) run = run_scene(NO_OPTIONS, "late", false, false);
    assert_status(run, 1);
    expect(run, SB_CAUSE_STREAM_RACE, false, "NEWCOMER", NULL);
    g_assert_cmpuint(run->result->unchecked_count, ==, 1);
    g_assert_cmpuint(run->result->unchecked[0].launches, ==, 4);
    assert_contains(run->result->unchecked[0].reason, "--every-launch");
    g_autoptr(Command) every = run_scene((const char *[]){"--every-launch", NULL}, "late", false, false);
    g_assert_cmpuint(every->result->unchecked_count, ==, 0);
}

static void a_launch_is_captured_with_what_the_program_got(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    for (int has_ptx = 0; has_ptx < 2; has_ptx++) {
        const char *folder = scratch_path(scratch, has_ptx ? "with" : "without");
        g_autoptr(Command) check = run_scene((const char *[]){"--capture", folder, NULL}, "shared", true, has_ptx);
        assert_status(check, 0);
        assert_contains(check->err, has_ptx ? "holds launch 0 of reverse" : "as machine code");
        g_autoptr(Command) run = command_run("run", folder, NULL);
        /* Machine code needs a GPU. */
        if (!has_ptx && strstr(run->err, "no GPU"))
            continue;
        assert_status(run, 0);
        g_assert_true(sb_verdict_names[run->result->kernels[0].verdict] == sb_verdict_names[SB_VERDICT_BITWISE]);
        g_assert_nonnull(run->result->kernels[0].cells[0].plain.outputs[0].against_reference);
    }
}

static void a_workspace_is_judged_only_if_it_is_read(void)
{
    g_autoptr(Command) read = run_scene(NO_OPTIONS, "workspace", false, false);
    g_assert_cmpint(kernel_named(read, "with_workspace")->verdict, !=, SB_VERDICT_BITWISE);
    g_assert_cmpuint(read->result->unchecked_count, ==, 0);
    g_autoptr(Command) unread = run_scene(NO_OPTIONS, "workspace", true, false);
    g_assert_cmpint(kernel_named(unread, "with_workspace")->verdict, ==, SB_VERDICT_BITWISE);
    g_assert_cmpuint(unread->result->unchecked_count, ==, 1);
    assert_contains(unread->result->unchecked[0].reason, "arg1, which varies, is a workspace");
}

static void a_finding_outlasts_a_kill(void)
{
    g_autoptr(Command) run = run_scene(NO_OPTIONS, "killed", false, false);
    assert_status(run, 2);
    expect(run, SB_CAUSE_STREAM_RACE, false, "PRODUCER", "CONSUMER");
}

static void a_dependent_that_cannot_overlap_says_so(void)
{
    g_autoptr(Command) run = run_scene(NO_OPTIONS, "lone_wait", false, false);
    assert_status(run, 0);
    assert_contains(kernel_named(run, "follow")->checks.races_detail, "accesses before its wait may be missed");
    g_assert_cmpint(kernel_named(run, "count_up")->checks.races, ==, SB_CHECK_DONE);
}

static void add_defects(const Defect *defects, size_t count)
{
    for (const Defect *defect = defects; defect < defects + count; defect++) {
        g_autofree char *name = g_strconcat("/is_found_in_machine_code_and_its_repair_passes/", defect->scene, NULL);
        g_test_add_data_func(name, defect, is_found_in_machine_code_and_its_repair_passes);
    }
}

void add_monitor_tests(SceneRunner *runner, bool launches_overlap)
{
    run_scene = runner;
    add_defects(DEFECTS, G_N_ELEMENTS(DEFECTS));
    if (launches_overlap)
        add_defects(DEFECTS_OF_OVERLAP, G_N_ELEMENTS(DEFECTS_OF_OVERLAP));
    else
        ADD_TEST(a_dependent_that_cannot_overlap_says_so);
    ADD_TEST(a_pair_that_a_fence_may_order_is_a_note_until_the_simulator_has_looked);
    ADD_TEST(with_ptx_the_simulator_finds_the_race);
    ADD_TEST(a_workspace_is_judged_only_if_it_is_read);
    ADD_TEST(a_finding_outlasts_a_kill);
    ADD_TEST(rounding_is_legal_and_has_its_launch);
    ADD_TEST(the_monitor_rests_says_so_and_wakes_for_what_is_new);
    ADD_TEST(a_launch_is_captured_with_what_the_program_got);
}
