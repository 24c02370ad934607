#include "publish.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/replace.h"
#include "console.h"
#include "merge/merge.h"
#include "report/formats.h"
#include "report/terminal.h"
#include "result/store.h"

static const struct {
    const char *option, *help;
    char *(*render)(const SbResult *result);
} formats[SB_FILE_COUNT] = {
    [SB_FILE_JSON] = {"json", "write the result", sb_result_text},
    [SB_FILE_HTML] = {"html", "write a self-contained page", sb_report_html},
    [SB_FILE_JUNIT] = {"junit", "write JUnit XML", sb_report_junit},
    [SB_FILE_SARIF] = {"sarif", "write the findings as SARIF", sb_report_sarif},
    [SB_FILE_MARKDOWN] = {"markdown", "write a summary for a CI page", sb_report_markdown},
};

void sb_publishing_add_options(SbPublishing *publishing, GArray *entries)
{
    for (int i = 0; i < SB_FILE_COUNT; i++) {
        GOptionEntry entry = {formats[i].option, 0, 0, SB_TEXT, &publishing->files[i], formats[i].help, "FILE"};
        g_array_append_val(entries, entry);
    }
    const GOptionEntry others[] = {
        {"baseline", 0, 0, SB_TEXT, &publishing->baseline_path, "also fail on what `diff` finds against this result",
         "FILE"},
        {"require-device", 0, 0, SB_TEXTS, &publishing->required_devices,
         "every variant must have run on it, such as H100; may be repeated", "NAME"},
        {"verbose", 'v', 0, SB_FLAG, &publishing->verbose, "show every finding, and every cell's statistics", NULL},
    };
    g_array_append_vals(entries, others, G_N_ELEMENTS(others));
}

bool sb_check_writable(const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return sb_fail(error, (SbLocation){path, 0}, "is a folder; give the name of a file");
    g_autofree char *folder = g_path_get_dirname(path);
    return access(g_file_test(path, G_FILE_TEST_EXISTS) ? path : folder, W_OK) == 0 ||
           sb_fail(error, (SbLocation){path, 0}, "cannot be written: %s", g_strerror(errno));
}

const SbResult *sb_read_baseline(SbPool *pool, const char *path, GError **error)
{
    const SbResult *result = sb_result_read(pool, path, error);
    if (!result || result->kernel_count > 0)
        return result;
    sb_error_set(error, (SbLocation){path, 0}, "holds no variant, so there is nothing to compare with");
    return NULL;
}

bool sb_publishing_prepare(SbPublishing *publishing, SbPool *pool, GError **error)
{
    char *const *files = publishing->files;
    for (int i = 0; i < SB_FILE_COUNT; i++) {
        if (files[i] && !sb_check_writable(files[i], error))
            return false;
        for (int j = 0; files[i] && j < i; j++)
            if (g_strcmp0(files[i], files[j]) == 0)
                return sb_fail(error, (SbLocation){files[i], 0}, "is named by both --%s and --%s", formats[j].option,
                               formats[i].option);
    }
    if (publishing->baseline_path)
        publishing->baseline = sb_read_baseline(pool, publishing->baseline_path, error);
    return publishing->baseline || !publishing->baseline_path;
}

static SbExit status_of(const SbResult *result)
{
    /* A shard may be dealt nothing. Its merged result is held to having something. */
    bool empty = result->kernel_count == 0 && !result->shard;
    SbExit status = result->problem_count > 0 || empty ? SB_EXIT_INCOMPLETE : SB_EXIT_PASSED;
    for (const SbRecord *record = result->kernels; record < result->kernels + result->kernel_count; record++) {
        status = MAX(status, record->passed ? SB_EXIT_PASSED : SB_EXIT_BROKEN);
        if (record->checks.sanitizer == SB_CHECK_UNSUPPORTED)
            status = SB_EXIT_INCOMPLETE;
        for (const SbCause *cause = record->causes; cause < record->causes + record->cause_count; cause++)
            if (*cause == SB_CAUSE_COMPILE || *cause == SB_CAUSE_LAUNCH || *cause == SB_CAUSE_UNSUPPORTED)
                status = SB_EXIT_INCOMPLETE;
    }
    return status;
}

static void write_file(SbPool *pool, const char *path, int format, SbResult *result)
{
    g_autofree char *text = formats[format].render(result);
    g_autoptr(GError) error = NULL;
    if (!sb_file_replace(path, text, strlen(text), &error) &&
        sb_result_problem(pool, result, "--%s: %s", formats[format].option, error->message))
        sb_complain("--%s: %s", formats[format].option, error->message);
}

SbExit sb_print_diff(const SbDiff *diff, bool verbose)
{
    g_autofree char *text = sb_diff_text(diff, verbose), *safe = sb_terminal_safe(text);
    fputs(safe, stdout);
    return diff->counts[SB_CHANGE_REGRESSION] ? SB_EXIT_BROKEN : SB_EXIT_PASSED;
}

SbExit sb_print_divergence(SbDivergence divergence)
{
    static const SbExit statuses[] = {[SB_RECORDS_AGREE] = SB_EXIT_PASSED,
                                      [SB_RECORDS_INCOMPLETE] = SB_EXIT_INCOMPLETE,
                                      [SB_RECORDS_PART] = SB_EXIT_BROKEN};
    g_autofree char *safe = sb_terminal_safe(divergence.text);
    fputs(safe, stdout);
    return statuses[divergence.agreement];
}

/* So that no report is green when the exit status is not. */
static void record_regressions(SbPool *pool, const SbDiff *diff, SbResult *result)
{
    for (const SbVariantDiff *variant = diff->variants; variant < diff->variants + diff->variant_count; variant++)
        for (size_t i = 0; i < variant->changes.count; i++)
            if (variant->changes.items[i].kind == SB_CHANGE_REGRESSION)
                *SB_APPEND(pool, result->regressions, result->regression_count) =
                    sb_pool_printf(pool, "%s: %s", variant->name, variant->changes.items[i].text);
}

SbExit sb_publish(SbPool *pool, const SbPublishing *publishing, SbResult *result, bool *written)
{
    size_t known = result->problem_count;
    sb_require_devices(pool, result, (const char *const *)publishing->required_devices);
    for (; known < result->problem_count; known++)
        sb_complain("%s", result->problems[known]);

    bool compares = publishing->baseline && result->kernel_count > 0;
    SbDiff diff = compares ? sb_diff(pool, publishing->baseline, result) : (SbDiff){0};
    record_regressions(pool, &diff, result);

    /* The files first, since a closed pipe on standard output ends the process; and even if nothing ran, so that an
     * earlier result is not taken for this one. */
    for (int i = 0; i < SB_FILE_COUNT; i++)
        if (publishing->files[i])
            write_file(pool, publishing->files[i], i, result);
    if (written)
        *written = result->problem_count == known;

    g_autofree char *text =
        sb_report_terminal(result, (SbTerminalStyle){sb_stdout_wants_colour(), publishing->verbose});
    fputs(text, stdout);
    SbExit status = status_of(result);
    if (!compares)
        return status;
    fputs("\nAgainst the baseline:\n\n", stdout);
    SbExit against_baseline = sb_print_diff(&diff, publishing->verbose);
    return MAX(status, against_baseline);
}
