/* Runs every kernel in kernels/ that is declared as CASE(name, "what to expect", "launch settings").
 *
 * "clean" wants no finding and one result; "note" wants notes alone; anything else is a cause. A finding of that cause
 * must name a line that ends in `// here`, and no finding may have another cause unless the expectation has a `+`.
 * Text after a colon must occur in the findings. Kernels check their own results with assert.
 *
 * A line such as `// Settings: archs: [sm_90a]` is added to each experiment of its file. SAMEBITS_TEST_SETTINGS takes
 * its place, as in `seed: 7`. */
#include "experiment/compile/compile.h"
#include "sim/simulate.h"

/* A finding may need a certain schedule, but silence does not, and under AddressSanitizer runs are slow. */
#ifdef __SANITIZE_ADDRESS__
enum { RUNS = 5, RUNS_IF_CLEAN = 2 };
#else
enum { RUNS = 5, RUNS_IF_CLEAN = RUNS };
#endif

/* The cases of one file with the same settings. The first to run compiles for all, since even a compile that finds
 * everything in the cache takes longer than most cases. */
typedef struct {
    SbPool *pool;
    const char *file, *settings;
    char **lines;
    const char **experiments; /* each case's part of one */
    size_t count;
    SbJob **jobs; /* NULL until they are compiled */
    GError **errors;
} Batch;

typedef struct {
    Batch *batch;
    size_t index;
    const char *cause, *text;
    bool others_allowed;
} Case;

static const char settings_mark[] = "// Settings: ";

/* These run with -G too, where each atomic or shuffle is a call and an idiom is spread over several functions. */
static const char *const unoptimised[] = {"maximum_by_swap",           "hash_table",
                                          "volatile_flag_with_fences", "release_without_acquire",
                                          "tiles_of_several_warps",    NULL};

static bool names_marked_line(const Case *test, const SbFinding *finding)
{
    for (size_t i = 0; i < finding->site_count; i++)
        if (g_str_has_suffix(finding->sites[i].file, test->batch->file) &&
            g_str_has_suffix(test->batch->lines[finding->sites[i].line - 1], "// here"))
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

static void compile_batch(Batch *batch)
{
    Trial *trial = sb_pool_own(batch->pool, trial_new(), (GDestroyNotify)trial_free);
    const char *extra = g_getenv("SAMEBITS_TEST_SETTINGS");
    batch->jobs = SB_NEW(batch->pool, SbJob *, batch->count);
    batch->errors = SB_NEW(batch->pool, GError *, batch->count);
    for (size_t i = 0; i < batch->count; i++)
        batch->jobs[i] =
            plan_job(trial, batch->file,
                     sb_pool_printf(trial->pool, "%s\n%s", extra ? extra : batch->settings, batch->experiments[i]));
    sb_compile_jobs(trial->pool, batch->jobs, batch->count, &trial->device, batch->errors);
}

static void run_case(const void *data)
{
    const Case *test = data;
    if (!test->batch->jobs)
        compile_batch(test->batch);
    g_autoptr(Trial) trial = trial_new();
    SbJob *job = test->batch->jobs[test->index];
    load_job(trial, job, test->batch->errors[test->index]);
    Simulation simulation = simulate(trial, job, 4);
    const char *text = findings_text(trial->pool, &simulation.findings), *problem = problem_with(test, &simulation);
    g_test_message("%s", text);
    if (problem || !strstr(text, test->text))
        g_test_fail_printf("wanted %s \"%s\", got %s", test->cause, test->text, problem ? problem : "other words");
}

/* `parts` are the groups of add_cases' pattern. */
static void add_case(Batch *batch, const char *group, char **parts)
{
    Case *test = SB_NEW(batch->pool, Case, 1);
    *test = (Case){batch, batch->count, .cause = parts[2], .text = parts[4], .others_allowed = *parts[3]};
    *SB_APPEND(batch->pool, batch->experiments, batch->count) =
        sb_pool_printf(batch->pool, "runs: %d\nlaunch: [{kernel: %s, %s, args: *data}]\n",
                       strcmp(test->cause, "clean") == 0 ? RUNS_IF_CLEAN : RUNS, parts[1], parts[5]);
    g_test_add_data_func(sb_pool_printf(batch->pool, "/sim/%s/%s", group, parts[1]), test, run_case);
}

static void add_cases(SbPool *pool, const char *folder, const char *file)
{
    g_autofree char *path = g_build_filename(folder, file, NULL);
    g_autofree char *source = NULL;
    g_assert_true(g_file_get_contents(path, &source, NULL, NULL));
    char **lines = sb_pool_own(pool, g_strsplit(source, "\n", 0), (GDestroyNotify)g_strfreev);
    Batch *plain = SB_NEW(pool, Batch, 2), *debug = plain + 1;
    *plain = *debug = (Batch){pool, sb_pool_strdup(pool, file), .settings = "", .lines = lines};
    debug->settings = "options: [-G]";
    for (char **line = lines; *line; line++)
        if (g_str_has_prefix(*line, settings_mark))
            plain->settings = *line + strlen(settings_mark);
    g_autoptr(GRegex) pattern =
        g_regex_new("^CASE\\((\\w+), \"([a-z-]+)(\\+?):? ?(.*?)\", \"(.*?)\"\\)", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(pattern, source, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        char **parts = sb_pool_own(pool, g_match_info_fetch_all(match), (GDestroyNotify)g_strfreev);
        add_case(plain, file, parts);
        if (g_strv_contains(unoptimised, parts[1]))
            add_case(debug, "unoptimised", parts);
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
