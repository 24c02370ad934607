#include "publish.h"

#include "base/interrupt.h"
#include "console.h"
#include "report/terminal.h"
#include "result/merge/merge.h"
#include "result/store/store.h"

void sb_publishing_add_options(SbPublishing *publishing, GArray *entries)
{
    sb_report_files_add_options(&publishing->reports, entries);
    const GOptionEntry others[] = {
        {"baseline", 0, 0, SB_TEXT, &publishing->baseline_path, "also fail on what `diff` finds against this result",
         "FILE"},
        {"require-device", 0, 0, SB_TEXTS, &publishing->required_devices,
         "every variant must have run on it, such as H100; may be repeated", "NAME"},
        {"verbose", 'v', 0, SB_FLAG, &publishing->verbose, "show every finding, and every cell's statistics", NULL},
    };
    g_array_append_vals(entries, others, G_N_ELEMENTS(others));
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
    if (!sb_report_files_check(&publishing->reports, pool, error))
        return false;
    const char *path = publishing->baseline_path;
    if (path && sb_report_files_read_result(&publishing->reports, path, error))
        publishing->baseline = sb_read_baseline(pool, path, error);
    return publishing->baseline || !path;
}

static bool ran_any_variant(const SbResult *result)
{
    for (size_t i = 0; i < result->kernel_count; i++)
        if (!sb_variant_not_run(&result->kernels[i]))
            return true;
    return false;
}

static SbExit status_of_variants(const SbResult *result)
{
    SbExit status = SB_EXIT_PASSED;
    for (const SbVariantResult *variant = result->kernels; variant < result->kernels + result->kernel_count;
         variant++) {
        status = MAX(status, variant->passed ? SB_EXIT_PASSED : SB_EXIT_BROKEN);
        if (variant->checks.sanitizer == SB_CHECK_UNSUPPORTED)
            status = SB_EXIT_INCOMPLETE;
        for (size_t i = 0; i < variant->findings.count; i++)
            if (sb_cause_prevents_running(variant->findings.items[i].cause) && !variant->findings.items[i].waiver)
                status = SB_EXIT_INCOMPLETE;
    }
    return status;
}

SbExit sb_result_status(const SbResult *result)
{
    /* A shard may get no variant. Its merged result is held to having something. */
    bool empty = result->kernel_count == 0 && !result->shard;
    return result->problem_count > 0 || empty ? SB_EXIT_INCOMPLETE : status_of_variants(result);
}

SbExit sb_print_diff(FILE *stream, const SbDiff *diff, bool verbose)
{
    g_autofree char *text = sb_diff_text(diff, verbose), *safe = sb_terminal_safe(text);
    fputs(safe, stream);
    return diff->counts[SB_CHANGE_REGRESSION] ? SB_EXIT_BROKEN : SB_EXIT_PASSED;
}

SbExit sb_print_divergence(SbDivergence divergence)
{
    static const SbExit statuses[] = {[SB_RECORDS_AGREE] = SB_EXIT_PASSED,
                                      [SB_RECORDS_INCOMPLETE] = SB_EXIT_INCOMPLETE,
                                      [SB_RECORDS_DIVERGE] = SB_EXIT_BROKEN};
    g_autofree char *safe = sb_terminal_safe(divergence.text);
    fputs(safe, stdout);
    return statuses[divergence.agreement];
}

/* So that no report is green when the exit status is not. */
static void add_regressions(SbPool *pool, const SbDiff *diff, SbResult *result)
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
    if (result->kernel_count > 0 && !ran_any_variant(result) && !result->shard &&
        status_of_variants(result) == SB_EXIT_PASSED)
        sb_result_problem(pool, result, "%s", SB_NOTHING_RAN);
    for (; known < result->problem_count; known++)
        sb_complain("%s", result->problems[known]);

    bool compares = publishing->baseline && result->kernel_count > 0;
    SbDiff diff = compares ? sb_diff(pool, publishing->baseline, result) : (SbDiff){0};
    add_regressions(pool, &diff, result);

    /* The files first, since a closed pipe on standard output ends the process; and even if nothing ran, so that an
     * earlier result is not taken for this one. */
    bool adds_results = ran_any_variant(result) && !publishing->adds_nothing && !sb_interrupted();
    sb_report_files_write(&publishing->reports, pool, result, adds_results);
    if (written)
        *written = result->problem_count == known;

    FILE *stream = sb_report_files_use_stdout(&publishing->reports) ? stderr : stdout;
    g_autofree char *text = sb_report_terminal(result, (SbTerminalStyle){sb_wants_colour(stream), publishing->verbose});
    fputs(text, stream);
    SbExit status = sb_result_status(result);
    if (!compares)
        return status;
    fputs("\nAgainst the baseline:\n\n", stream);
    SbExit against_baseline = sb_print_diff(stream, &diff, publishing->verbose);
    return MAX(status, against_baseline);
}
