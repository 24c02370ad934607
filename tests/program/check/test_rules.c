/* Plays each SCENE(name, "what to expect") of scenes/scenes.cu. "clean" wants no finding, "note" notes alone, and
 * anything else that cause alone, on a line that ends in `// here`. Text after a colon must occur in the result. */
#include "program/check/scenes.h"

static char **lines;

static bool names_marked_line(const SbFinding *finding)
{
    for (const SbSite *site = finding->sites; site < finding->sites + finding->site_count; site++)
        if (g_str_has_suffix(site->file, "scenes.cu") && g_str_has_suffix(lines[site->line - 1], "// here"))
            return true;
    return false;
}

/* `data` has the groups of main's pattern. */
static void play(const void *data)
{
    const char *const *parts = data, *expected = parts[2];
    g_autoptr(Project) project = project_new();
    SbCause cause = SB_CAUSE_COUNT;
    bool fails = sb_cause_parse(expected, &cause) && sb_cause_kind(cause) <= SB_KIND_DEFECT, found = false,
         has_note = false;
    const Command *check = check_scene(project, fails, "--verbose", parts[1]);
    const SbResult *result = project_result(project, "r.json");
    for (const SbVariantResult *variant = result->kernels; variant < result->kernels + result->kernel_count;
         variant++) {
        has_note |= variant->notes.count > 0;
        for (const SbFinding *finding = variant->findings.items;
             finding < variant->findings.items + variant->findings.count; finding++) {
            if (finding->cause != cause)
                g_error("a false alarm:\n%s", check->out);
            found |= names_marked_line(finding);
        }
    }
    if (cause < SB_CAUSE_COUNT ? !found : has_note != (strcmp(expected, "note") == 0))
        g_error("wanted %s, got:\n%s", expected, check->out);
    assert_contains(project_text(project, "r.json"), parts[3]);
    g_assert_null(strstr(check->err, "Assertion"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autofree char *path = source_path("tests/program/check/scenes/scenes.cu"), *source = NULL;
    g_assert_true(g_file_get_contents(path, &source, NULL, NULL));
    lines = sb_pool_own(pool, g_strsplit(source, "\n", 0), (GDestroyNotify)g_strfreev);
    g_autoptr(GRegex) pattern = g_regex_new("^SCENE\\((\\w+), \"([a-z-]+):? ?(.*?)\"\\)", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(pattern, source, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        char **parts = sb_pool_own(pool, g_match_info_fetch_all(match), (GDestroyNotify)g_strfreev);
        g_test_add_data_func(sb_pool_printf(pool, "/%s", parts[1]), parts, play);
    }
    return g_test_run();
}
