#include "faults/victim.h"

#include <glib/gstdio.h>

Project *victim_project(void)
{
    Project *project = project_new();
    project_edit(project, "sum.cu", "__syncthreads();", "");
    g_assert_cmpint(g_mkdir_with_parents("disk/tmp", 0700), ==, 0);
    return project;
}

/* Every process below a run inherits it. */
static const char *mark_of(Project *project)
{
    return sb_pool_printf(project->pool, "SAMEBITS_CACHE=%s", scratch_path(project->scratch, "disk/cache"));
}

const char *idle_driver_setting(Project *project)
{
    g_autofree char *build = g_path_get_dirname(program_path());
    return sb_pool_printf(project->pool, "LD_LIBRARY_PATH=%s/tests/faults", build);
}

const char *victim_line(Project *project, const char *settings, const char *options)
{
    return sb_pool_printf(project->pool, "env '%s' TMPDIR=disk/tmp '%s' %s samebits run sum.yaml --json " RESULT " %s",
                          mark_of(project), idle_driver_setting(project), settings, options);
}

const SbResult *victim_run(Project *project, const char *options)
{
    assert_status(project_spawn(project, victim_line(project, "", options)), 1);
    const SbResult *result = project_result(project, RESULT);
    g_assert_cmpuint(result->kernel_count, ==, 3);
    return result;
}

/* In one of /proc's lists of words that end with NUL. */
static bool lists(const char *process, const char *list, const char *word)
{
    g_autofree char *path = g_build_filename("/proc", process, list, NULL), *words = NULL;
    size_t size;
    return g_file_get_contents(path, &words, &size, NULL) && memmem(words, size, word, strlen(word) + 1);
}

GPid find_process(Project *project, const char *argument)
{
    const char *mark = mark_of(project);
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name; (name = g_dir_read_name(processes));)
        if (g_ascii_isdigit(*name) && (!argument || lists(name, "cmdline", argument)) && lists(name, "environ", mark))
            return (GPid)g_ascii_strtoll(name, NULL, 10);
    return 0;
}

void assert_nothing_left(Project *project)
{
    AWAIT(!find_process(project, NULL));
    g_assert_cmpuint(count_files("disk/tmp", ""), ==, 0);
}

static SbVerdict verdict_in(const SbResult *result, const char *variant)
{
    for (size_t i = 0; i < result->kernel_count; i++)
        if (strcmp(result->kernels[i].name, variant) == 0)
            return result->kernels[i].verdict;
    g_assert_not_reached();
}

bool assert_no_wrong_verdict(Project *project, const SbResult *clean)
{
    const SbResult *result = project_result(project, RESULT);
    size_t judged = 0;
    for (const SbVariantResult *variant = result->kernels; variant < result->kernels + result->kernel_count;
         variant++) {
        if (variant->verdict == SB_VERDICT_ERROR) {
            g_assert_true(variant->causes[0] == SB_CAUSE_COMPILE || variant->causes[0] == SB_CAUSE_LAUNCH);
            continue;
        }
        g_assert_cmpstr(sb_verdict_names[variant->verdict], ==, sb_verdict_names[verdict_in(clean, variant->name)]);
        judged++;
    }
    g_assert_true(result->kernel_count == clean->kernel_count || result->problem_count > 0);
    return judged == clean->kernel_count && result->problem_count == 0;
}

bool assert_honest_ending(Project *project, const SbResult *clean, int status)
{
    bool complete = assert_no_wrong_verdict(project, clean);
    g_assert_cmpint(status, ==, complete ? 1 : 2);
    assert_nothing_left(project);
    return complete;
}
