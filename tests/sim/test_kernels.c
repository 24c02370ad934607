/* Runs every kernel in kernels/ that is declared as CASE(name, "what to expect", "launch settings").
 *
 * "clean" wants no finding and one result; "note" wants notes alone; anything else is a cause. A finding of that cause
 * must name a line that ends in `// here`, and no finding may have another cause unless the expectation has a `+`.
 * Text after a colon must occur in the findings. Kernels check their own results with assert.
 *
 * SAMEBITS_TEST_SETTINGS adds a line to each experiment, such as `seed: 7` or `archs: [sm_80]`. */
#include "sim/simulate.h"

typedef struct {
    char *file, *kernel, *cause, *text, *launch;
    bool others_allowed;
    const char *settings;
    char **lines; /* the file's */
} Case;

/* These run with -G too, where each atomic or shuffle is a call and an idiom is spread over several functions. */
static const char *const unoptimised[] = {"maximum_by_swap",           "hash_table",
                                          "volatile_flag_with_fences", "release_without_acquire",
                                          "tiles_of_several_warps",    NULL};

static bool names_marked_line(const Case *test, const SbFinding *finding)
{
    for (size_t i = 0; i < finding->site_count; i++)
        if (g_str_has_suffix(finding->sites[i].file, test->file) &&
            g_str_has_suffix(test->lines[finding->sites[i].line - 1], "// here"))
            return true;
    return false;
}

static const char *problem_with(const Case *test, const Simulation *simulation)
{
    bool wants_clean = strcmp(test->cause, "clean") == 0, found = wants_clean;
    for (size_t i = 0; i < simulation->findings.count; i++) {
        const SbFinding *finding = &simulation->findings.items[i];
        if (strcmp(finding->note ? "note" : sb_cause_names[finding->cause], test->cause) == 0)
            found |= finding->note || names_marked_line(test, finding);
        else if (wants_clean || (!finding->note && !test->others_allowed))
            return "a false alarm";
    }
    if (wants_clean && simulation->distinct > 1)
        return "results that differ";
    return found ? NULL : "no such finding on a marked line";
}

static void run_case(const void *data)
{
    const Case *test = data;
    g_autoptr(Trial) trial = trial_new();
    const char *extra = g_getenv("SAMEBITS_TEST_SETTINGS");
    g_autofree char *settings = g_strdup_printf("runs: 5\n%s\nlaunch: [{kernel: %s, %s, args: *data}]\n",
                                                extra ? extra : test->settings, test->kernel, test->launch);
    Simulation simulation = simulate(trial, prepare_job(trial, test->file, settings), 4);
    const char *text = findings_text(trial->pool, &simulation.findings), *problem = problem_with(test, &simulation);
    g_test_message("%s", text);
    if (problem || !strstr(text, test->text))
        g_test_fail_printf("wanted %s \"%s\", got %s", test->cause, test->text, problem ? problem : "other words");
}

static void add_cases(SbPool *pool, const char *folder, const char *file)
{
    g_autofree char *path = g_build_filename(folder, file, NULL);
    g_autofree char *source = NULL;
    g_assert_true(g_file_get_contents(path, &source, NULL, NULL));
    char **lines = sb_pool_own(pool, g_strsplit(source, "\n", 0), (GDestroyNotify)g_strfreev);
    g_autoptr(GRegex) pattern =
        g_regex_new("^CASE\\((\\w+), \"([a-z-]+)(\\+?):? ?(.*?)\", \"(.*?)\"\\)", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(pattern, source, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        char **parts = sb_pool_own(pool, g_match_info_fetch_all(match), (GDestroyNotify)g_strfreev);
        Case *test = SB_NEW(pool, Case, 2), *debug = test + 1;
        *test =
            (Case){(char *)sb_pool_strdup(pool, file), parts[1], parts[2], parts[4], parts[5], *parts[3], "", lines};
        g_test_add_data_func(sb_pool_printf(pool, "/sim/%s/%s", file, test->kernel), test, run_case);
        *debug = *test;
        debug->settings = "options: [-G]";
        if (g_strv_contains(unoptimised, test->kernel))
            g_test_add_data_func(sb_pool_printf(pool, "/sim/unoptimised/%s", test->kernel), debug, run_case);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autofree char *folder = source_path("tests/sim/kernels");
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *file = g_dir_read_name(listing); file; file = g_dir_read_name(listing))
        add_cases(pool, folder, file);
    return g_test_run();
}
