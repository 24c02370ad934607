#include "report_files.h"

#include <stdio.h>

#include "base/path.h"
#include "base/replace.h"
#include "commands.h"
#include "console.h"
#include "report/formats.h"
#include "result/store/store.h"

#define STDOUT_PATH "/dev/stdout"

static const struct {
    const char *option, *help;
    char *(*render)(const SbResult *result);
    const char *kind, *start; /* `start` is a regular expression, which the reports of every release must match */
} formats[SB_FILE_COUNT] = {
    [SB_FILE_JSON] = {"json", "write the result; - is the standard output", sb_result_text, NULL, NULL},
    [SB_FILE_HTML] = {"html", "write a self-contained page", sb_report_html, "an HTML report", "<title>samebits: "},
    [SB_FILE_JUNIT] = {"junit", "write JUnit XML", sb_report_junit, "a JUnit report",
                       "<testsuites>\\s*(<testsuite id=\"0\" package=\"samebits\"|</testsuites>)"},
    [SB_FILE_SARIF] = {"sarif", "write the findings as SARIF", sb_report_sarif, "a SARIF report",
                       "\"driver\":\\s*\\{\\s*\"name\":\\s*\"samebits\""},
    [SB_FILE_MARKDOWN] = {"markdown", "write a summary for a CI page", sb_report_markdown, "a summary",
                          "^## samebits: "},
};

void sb_report_files_add_options(SbReportFiles *reports, GArray *entries)
{
    for (int i = 0; i < SB_FILE_COUNT; i++) {
        GOptionEntry entry = {formats[i].option, 0, 0, SB_TEXT, &reports->files[i].path, formats[i].help, "FILE"};
        g_array_append_val(entries, entry);
    }
}

/* A result may hold a history that cannot be made again, so it must read whole. The other reports are drawn from a
 * result, and their start suffices. */
static bool is_report(const char *path, int format, GError **error)
{
    enum { START_SIZE = 1024 };
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, error);
    if (!file || g_mapped_file_get_length(file) == 0)
        return file;
    if (format == SB_FILE_JSON) {
        g_autoptr(SbPool) scratch = sb_pool_new();
        return sb_result_read(scratch, path, error);
    }
    g_autofree char *start =
        g_strndup(g_mapped_file_get_contents(file), MIN(g_mapped_file_get_length(file), START_SIZE));
    return g_regex_match_simple(formats[format].start, start, G_REGEX_RAW, 0) ||
           sb_fail(error, (SbLocation){path, 0}, "is not %s by samebits", formats[format].kind);
}

static bool check_replaceable(const char *path, int format, GError **error)
{
    g_autoptr(GError) why = NULL;
    return !g_file_test(path, G_FILE_TEST_IS_REGULAR) || is_report(path, format, &why) ||
           sb_fail(error, SB_NOWHERE, "--%s will not replace %s; give another name, or remove that file first\n%s",
                   formats[format].option, path, why->message);
}

static bool check_file(SbReportFiles *reports, SbPool *pool, int format, GError **error)
{
    SbReportFile *file = &reports->files[format];
    const char *option = sb_pool_printf(pool, "--%s", formats[format].option);
    bool is_stdout = strcmp(file->path, "-") == 0 || sb_file_same(file->path, STDOUT_PATH);
    if (is_stdout && sb_report_files_use_stdout(reports))
        return sb_fail(error, SB_NOWHERE, "%s: another report goes to the standard output already", option);
    file->is_stdout = is_stdout;
    if (is_stdout)
        return sb_file_uses_write(reports->uses, STDOUT_PATH, option, error);
    file->stamp = sb_pool_own(pool, sb_file_stamp(file->path), g_free);
    return sb_check_writable(file->path, error) && sb_file_uses_write(reports->uses, file->path, option, error) &&
           check_replaceable(file->path, format, error);
}

bool sb_report_files_check(SbReportFiles *reports, SbPool *pool, GError **error)
{
    reports->uses = sb_file_uses_new(pool);
    for (int format = 0; format < SB_FILE_COUNT; format++)
        if (reports->files[format].path && !check_file(reports, pool, format, error))
            return false;
    return true;
}

bool sb_report_files_read_result(SbReportFiles *reports, const char *path, GError **error)
{
    SbReportFile *json = &reports->files[SB_FILE_JSON];
    if (!json->path || json->is_stdout || !sb_file_same(path, json->path))
        return sb_file_uses_read(reports->uses, path, error);
    json->is_input = true;
    return true;
}

bool sb_report_files_use_stdout(const SbReportFiles *reports)
{
    for (int format = 0; format < SB_FILE_COUNT; format++)
        if (reports->files[format].is_stdout)
            return true;
    return false;
}

static void write_file(const SbReportFile *file, int format, SbPool *pool, SbResult *result)
{
    g_autofree char *text = formats[format].render(result), *stamp = sb_file_stamp(file->path);
    g_autoptr(GError) error = NULL;
    /* Something else, such as a traced program, may have written the file since it was checked. */
    bool written = (strcmp(stamp, file->stamp) == 0 || check_replaceable(file->path, format, &error)) &&
                   sb_file_replace(file->path, text, strlen(text), &error);
    if (!written && sb_result_problem(pool, result, "--%s: %s", formats[format].option, error->message))
        sb_complain("--%s: %s", formats[format].option, error->message);
}

void sb_report_files_write(const SbReportFiles *reports, SbPool *pool, SbResult *result, bool adds_results)
{
    for (int format = 0; format < SB_FILE_COUNT; format++) {
        const SbReportFile *file = &reports->files[format];
        if (file->is_input && !adds_results)
            sb_complain("%s is left as it was, since this job gave nothing to update it with", file->path);
        else if (file->path && !file->is_stdout)
            write_file(file, format, pool, result);
    }
    /* Last, since a closed pipe ends the process. */
    for (int format = 0; format < SB_FILE_COUNT; format++)
        if (reports->files[format].is_stdout) {
            g_autofree char *text = formats[format].render(result);
            fputs(text, stdout);
        }
}

const char *sb_report_files_first_regular(const SbReportFiles *reports)
{
    for (const SbReportFile *file = reports->files; file < reports->files + SB_FILE_COUNT; file++)
        if (file->path && !file->is_stdout &&
            (!g_file_test(file->path, G_FILE_TEST_EXISTS) || g_file_test(file->path, G_FILE_TEST_IS_REGULAR)))
            return file->path;
    return NULL;
}
