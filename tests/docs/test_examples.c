/* Follows each page of the manual as a reader would, in a folder that has the gallery and a kernel.cu.
 *
 * A command in a block is run, on the simulator and at a small size, if the files that it reads are there by then.
 * Any other, and one within a sentence or in --help, must at least have its options accepted. */
#include <unistd.h>

#include "docs/pages.h"
#include "experiment/plan/plan.h"
#include "experiment/spec/node.h"
#include "support/project.h"

/* Later options win over earlier ones. */
#define QUICKLY "--backend sim --runs 2 --blocks 64 --archs sm_90"

static const char *const tree_folders[] = {"experiments", "kernels", "programs", "results",
                                           "schemas",     "scripts", "tests"};

static Project *reader_project(void)
{
    Project *project = project_new();
    for (size_t i = 0; i < G_N_ELEMENTS(tree_folders); i++) {
        g_autofree char *folder = source_path(tree_folders[i]);
        g_assert_cmpint(symlink(folder, tree_folders[i]), ==, 0);
    }
    scratch_write(project->scratch, "kernel.cu", project_text(project, "kernels/vector_add.cu"), -1);
    return project;
}

static const char *replace(Project *project, const char *text, const char *pattern, const char *by)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    return sb_pool_own(project->pool, g_regex_replace(regex, text, -1, 0, by, 0, NULL), g_free);
}

static bool exists(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static void check_paths(Project *project, const char *line)
{
    for (char ***path = find_all(project->pool, "(?:^|\\s)((\\w+)/[\\w./-]+)", line); *path; path++)
        for (size_t i = 0; i < G_N_ELEMENTS(tree_folders); i++)
            if (strcmp((*path)[2], tree_folders[i]) == 0 && !exists((*path)[1]))
                g_error("there is no %s, for: %s", (*path)[1], line);
}

/* Options are parsed before --help is heeded. What follows `--` is another program's. */
static void check_options(Project *project, const char *arguments)
{
    g_test_message("options of: %s", arguments);
    samebits(project, 0, "%s --help", replace(project, arguments, " -- .*|[][]", ""));
}

static bool has_its_inputs(Project *project, const char *arguments)
{
    const char *reading = replace(project, arguments, "--(json|html|junit|sarif|markdown) \\S+", "");
    for (char ***file = find_all(project->pool, "\\S+\\.\\w*[a-z]\\b", reading); *file; file++)
        if (!exists((*file)[0]))
            return false;
    return true;
}

/* What to add so that it needs no GPU and no cluster, and takes little time. */
static const char *stand_ins(const char *arguments)
{
    if (g_str_has_prefix(arguments, "submit"))
        return "--dry-run";
    if (!g_str_has_prefix(arguments, "run"))
        return "";
    return strstr(arguments, "--until-diff") ? QUICKLY " --until-diff 0.1" : QUICKLY;
}

/* `saved_as` is where the standard output goes, or NULL. */
static void run_command(Project *project, const char *arguments, const char *saved_as)
{
    g_test_message("running: %s", arguments);
    const char *smaller = replace(project, arguments, " experiments(?= |$)", " experiments/vector_add.yaml");
    const Command *command =
        project_spawn(project, sb_pool_printf(project->pool, "samebits %s %s", smaller, stand_ins(arguments)));
    /* The manual shows racy kernels too. */
    assert_status(command, command->status == 1);
    if (saved_as)
        scratch_write(project->scratch, saved_as, command->out, -1);
    /* A result from a GPU is named after it. */
    char **result = *find_all(project->pool, "--backend gpu.* --json ((\\w+)\\.json)", arguments);
    if (result && g_str_has_prefix(arguments, "run"))
        project_relabel(project, result[1], result[2], NULL);
}

static void follow_script(Project *project, const char *script)
{
    const char *lines = replace(project, script, "\\\\\\n|(^| )#.*|/tmp/", "");
    check_paths(project, lines);
    const char *pattern = "(?:^|[ '(]|build/)samebits ([^|;&>\\n]*[^|;&>\\s])(?: *> *(\\S+))?";
    for (char ***command = find_all(project->pool, pattern, lines); *command; command++) {
        const char *arguments = (*command)[1];
        if (!strstr(arguments, " -- ") && has_its_inputs(project, arguments))
            run_command(project, arguments, (*command)[2]);
        else
            check_options(project, arguments);
    }
}

static void follow_workflow(Project *project, const SbNode *node)
{
    const SbNode *script = sb_node_get(node, "run");
    if (script)
        follow_script(project, script->text);
    for (size_t i = 0; i < node->count; i++)
        follow_workflow(project, node->entries[i].value);
}

static const SbExperiment *plan_experiment(Project *project, const char *path)
{
    const SbDevice gpu = {"GPU", "", .arch = 90, .sm_count = 132, .memory = 1ull << 36, .shared_limit = 227 << 10};
    g_autoptr(GError) error = NULL;
    SbExperiment *experiment = sb_experiment_load(path, &error);
    for (size_t i = 0; !error && i < sb_experiment_variant_count(experiment); i++)
        sb_plan(project->pool, experiment, i, NULL, &gpu, &error);
    g_assert_no_error(error);
    return sb_pool_own(project->pool, experiment, (GDestroyNotify)sb_experiment_free);
}

/* A few keys are tried in place of those of `*whole`, the last experiment that was shown in full. */
static void follow_yaml(Project *project, const char *text, const char **whole)
{
    if (!*find_all(project->pool, "^\\w", text))
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = g_bytes_new_static(text, strlen(text));
    const SbNode *root = sb_node_parse(project->pool, "the example", bytes, &error);
    g_assert_no_error(error);
    if (sb_node_get(root, "jobs")) {
        follow_workflow(project, root);
    } else if (sb_node_get(root, "source")) {
        const char *path = scratch_write(project->scratch, "examples/whole.yaml", *whole = text, -1);
        bool sized = sb_experiment_has_param(plan_experiment(project, path), "n");
        run_command(project, sized ? "run examples/whole.yaml --set n=1000" : "run examples/whole.yaml", NULL);
    } else {
        const char *merged = sb_pool_printf(project->pool, "<<:\n- {launch: {kernel: any, grid: 1}}\n-\n%s\n%s",
                                            replace(project, *whole, "^", "  "), text);
        plan_experiment(project, scratch_write(project->scratch, "examples/part.yaml", merged, -1));
    }
}

static void a_page_can_be_followed(const void *page)
{
    g_autoptr(Project) project = reader_project();
    const char *text = project_text(project, page), *whole = project_text(project, "experiments/sum.yaml");
    for (char ***block = find_all(project->pool, "^```(sh|yaml)\\n((?s).*?)^```", text); *block; block++)
        if (strcmp((*block)[1], "sh") == 0)
            follow_script(project, (*block)[2]);
        else
            follow_yaml(project, (*block)[2], &whole);
    for (char ***mention = find_all(project->pool, "`samebits ([a-z][^`>|\\\\]*)", text); *mention; mention++)
        check_options(project, (*mention)[1]);
}

static void the_examples_of_help_are_accepted(void)
{
    g_autoptr(Project) project = reader_project();
    char ***commands = find_all(project->pool, "^  (\\w+)  +\\w", samebits(project, 0, "--help")->out);
    g_assert_nonnull(*commands);
    for (; *commands; commands++) {
        const char *help = samebits(project, 0, "%s --help", (*commands)[1])->out;
        for (char ***example = find_all(project->pool, "^  samebits ([^>\\n]*)", help); *example; example++) {
            check_paths(project, (*example)[1]);
            check_options(project, (*example)[1]);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_page_tests(a_page_can_be_followed);
    ADD_TEST(the_examples_of_help_are_accepted);
    return g_test_run();
}
