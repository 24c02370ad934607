/* Stored results, and the tracer's logs. */
#include "fuzz/targets.h"
#include "program/trace/diverge/divergence.h"
#include "program/trace/replays.h"
#include "report/formats.h"
#include "report/terminal.h"
#include "result/diff/diff.h"
#include "result/merge/merge.h"
#include "result/store/store.h"
#include "result/store/validate.h"
#include "support/files.h"

/* printf() writes "(null)" for a text that is missing. Frees `text`. */
static void check_text(char *text, GBytes *input)
{
    const char *hole = strstr(text, "(null)");
    if (hole && !memmem(g_bytes_get_data(input, NULL), g_bytes_get_size(input), "null)", strlen("null)")))
        g_error("a missing text is printed: %.160s", hole - MIN(hole - text, 80));
    g_assert_true(g_utf8_validate(text, -1, NULL));
    g_free(text);
}

/* Whatever samebits would write, it must be able to read again. */
static void publish(const SbResult *result, GBytes *input)
{
    g_autoptr(GError) error = NULL;
    sb_result_validate(result, &error);
    g_assert_no_error(error);
    char *(*const formats[])(const SbResult *) = {sb_report_html, sb_report_junit, sb_report_sarif, sb_report_markdown};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        check_text(formats[i](result), input);
    check_text(sb_report_terminal(result, (SbTerminalStyle){.verbose = true}), input);
}

/* Merged with a sound result of the same variants, it is another night or another device. */
bool fuzz_result(GBytes *input)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autoptr(GError) error = NULL;
    g_autofree char *path = fuzz_file("result.json", input);
    const SbResult *result = sb_result_read(pool, path, &error);
    if (!result)
        return fuzz_refused(error);
    g_autofree char *sound_path = source_path("tests/released/0.1.0/results/format-1-shard.json");
    const SbResult *sound = sb_result_read(pool, sound_path, NULL);

    SbResult merged = sb_merge(pool, (const SbResult *[]){sound, result}, 2);
    sb_require_devices(pool, &merged, NULL);
    publish(&merged, input);
    const SbDiff diffs[] = {sb_diff(pool, sound, result), sb_diff(pool, result, &merged)};
    for (size_t i = 0; i < G_N_ELEMENTS(diffs); i++)
        check_text(sb_diff_text(&diffs[i], true), input);
    return true;
}

static bool read_log(SbPool *pool, GBytes *input, SbLogSet *family)
{
    g_autoptr(GError) error = NULL;
    *family = (SbLogSet){"log", SB_NEW(pool, const SbLog *, 1), 1};
    family->logs[0] = sb_log_parse(pool, "log", g_bytes_get_data(input, NULL), g_bytes_get_size(input), &error);
    return family->logs[0] || fuzz_refused(error);
}

/* A record never parts from itself. */
bool fuzz_record(GBytes *input)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbLogSet damaged, sound;
    if (!read_log(pool, input, &damaged))
        return false;
    g_autofree char *sound_path = source_path("tests/trace/captured/steady.record");
    g_assert_true(sb_log_set_read(pool, sound_path, &sound, NULL) && sound.count > 0);
    check_text(g_strdup(sb_divergence(pool, &sound, &damaged, NULL).text), input);
    check_text(g_strdup(sb_divergence(pool, &damaged, &sound, NULL).text), input);
    g_assert_cmpint(sb_divergence(pool, &damaged, &damaged, NULL).agreement, !=, SB_RECORDS_DIVERGE);
    return true;
}

bool fuzz_replay(GBytes *input)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbLogSet family;
    if (!read_log(pool, input, &family))
        return false;
    const SbTraceJob job = {.program = "program", .required[SB_CONTRACT_TOLERANCE] = true};
    SbResult result = sb_replays_result(pool, &job, &family);
    publish(&result, input);
    return true;
}
