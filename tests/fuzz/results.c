/* Stored results. */
#include "diff/diff.h"
#include "fuzz/targets.h"
#include "merge/merge.h"
#include "report/formats.h"
#include "report/terminal.h"
#include "result/store.h"
#include "result/validate.h"
#include "support/files.h"

/* printf() writes "(null)" for a text that is missing. Frees `text`. */
static void check_text(char *text, GBytes *input)
{
    const char *hole = strstr(text, "(null)");
    if (hole && !strstr(g_bytes_get_data(input, NULL), "null)"))
        g_error("a missing text is printed: %.160s", hole - MIN(hole - text, 80));
    g_assert_true(g_utf8_validate(text, -1, NULL));
    g_free(text);
}

static void draw_reports(const SbResult *result, GBytes *input)
{
    char *(*const formats[])(const SbResult *) = {sb_report_html, sb_report_junit, sb_report_sarif, sb_report_markdown};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        check_text(formats[i](result), input);
    check_text(sb_report_terminal(result, (SbTerminalStyle){.verbose = true}), input);
}

/* Merged with a sound result of the same variants, it is another night or another device. The merged result must be
 * one that can be read again. */
bool fuzz_result(GBytes *input)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autoptr(GError) error = NULL;
    g_autofree char *path = fuzz_file("result.json", input);
    const SbResult *result = sb_result_read(pool, path, &error);
    if (!result)
        return fuzz_refused(error);
    g_autofree char *sound_path = source_path("tests/result/format-1-shard.json");
    const SbResult *sound = sb_result_read(pool, sound_path, NULL);

    SbResult merged = sb_merge(pool, (const SbResult *[]){sound, result}, 2);
    sb_require_devices(pool, &merged, NULL);
    sb_result_validate(&merged, &error);
    g_assert_no_error(error);
    draw_reports(&merged, input);
    const SbDiff diffs[] = {sb_diff(pool, sound, result), sb_diff(pool, result, &merged)};
    for (size_t i = 0; i < G_N_ELEMENTS(diffs); i++)
        check_text(sb_diff_text(&diffs[i], true), input);
    return true;
}
