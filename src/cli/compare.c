/* The commands that only read results and records: `diff` and `report`. */
#include "base/path.h"
#include "console.h"
#include "publish.h"
#include "result/merge/merge.h"
#include "result/store/store.h"

static SbExit diff_results(SbPool *pool, char **paths, bool verbose, GError **error)
{
    const SbResult *older = sb_read_baseline(pool, paths[0], error);
    const SbResult *newer = older ? sb_result_read(pool, paths[1], error) : NULL;
    if (!newer)
        return SB_EXIT_INCOMPLETE;
    for (size_t i = 0; i < newer->problem_count; i++)
        sb_complain("%s is incomplete: %s", paths[1], newer->problems[i]);
    SbDiff diff = sb_diff(pool, older, newer);
    return sb_print_diff(stdout, &diff, verbose);
}

static SbExit diff_records(SbPool *pool, char **paths, const regex_t *ignored, GError **error)
{
    SbLogSet sets[2];
    for (int i = 0; i < 2; i++) {
        if (!sb_is_record(paths[i])) {
            sb_error_set(error, (SbLocation){paths[i], 0}, "%s, so it cannot be compared with the record %s",
                         g_file_test(paths[i], G_FILE_TEST_EXISTS) ? "is not a record" : "does not exist", paths[!i]);
            return SB_EXIT_INCOMPLETE;
        }
        if (!sb_log_set_read(pool, paths[i], &sets[i], error))
            return SB_EXIT_INCOMPLETE;
    }
    return sb_print_divergence(sb_divergence(pool, &sets[0], &sets[1], ignored));
}

SbExit sb_command_diff(char **arguments)
{
    gboolean verbose = false;
    g_autofree char *ignore = NULL;
    const GOptionEntry options[] = {
        {"verbose", 'v', 0, SB_FLAG, &verbose, "show every change", NULL},
        {"ignore", 0, 0, SB_TEXT, &ignore, "in records, kernels to leave out of the comparison", "REGEX"},
        {0},
    };
    g_auto(GStrv) paths = sb_parse_arguments(
        arguments,
        (SbUsage){
            .operands = "OLD NEW",
            .summary = "Says what changed between two results. The exit status is 1 for a contract that no "
                       "longer holds, a new\nfinding, lost coverage, or changed bits in a cell that was stable.\n"
                       "Of two records from `trace --record`, names the first launch at which they diverge, with "
                       "status 1,\nand each that had equal inputs and gave different outputs.",
            .examples = "  samebits diff last-night.json tonight.json\n"
                        "  samebits diff good.record bad.record\n",
            .options = options,
        });
    if (!paths)
        return SB_EXIT_INCOMPLETE;
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autoptr(GError) error = NULL;
    const regex_t *ignored = NULL;
    SbExit status = SB_EXIT_INCOMPLETE;
    if (g_strv_length(paths) != 2)
        sb_complain(
            "diff needs two results, the old and the new, or two records; `samebits run --json FILE` writes a result");
    else if (!sb_is_record(paths[0]) && !sb_is_record(paths[1]) && !ignore)
        status = diff_results(pool, paths, verbose, &error);
    else if (!sb_is_record(paths[0]) && !sb_is_record(paths[1]))
        sb_complain("--ignore is for records, and neither file is one");
    else if (sb_parse_pattern(pool, "--ignore", ignore, &ignored, &error))
        status = diff_records(pool, paths, ignored, &error);
    if (error)
        sb_complain("%s", error->message);
    return status;
}

static bool note_inputs(SbPublishing *publishing, char **paths, GError **error)
{
    for (char **path = paths; *path; path++)
        if (!sb_report_files_read_result(&publishing->reports, *path, error))
            return false;
    return true;
}

static SbResult merge_files(SbPool *pool, char **paths, SbPublishing *publishing, size_t *read_count)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) results = g_ptr_array_new();
    const SbReportFile *json = &publishing->reports.files[SB_FILE_JSON];
    SbResult unread = {0};
    size_t others = 0, new_variants = 0;
    for (char **path = paths; *path; path++) {
        if (!g_hash_table_add(seen, sb_file_target(*path)))
            continue;
        g_autoptr(GError) error = NULL;
        SbResult *result = sb_result_read(pool, *path, &error);
        if (result)
            g_ptr_array_add(results, result);
        else
            sb_result_problem(pool, &unread, "%s", error->message);
        if (!json->is_input || !sb_file_same(*path, json->path)) {
            others++;
            new_variants += result ? result->kernel_count : 0;
        }
    }
    publishing->adds_nothing = others > 0 && new_variants == 0;
    *read_count = results->len;
    if (unread.problem_count > 0)
        g_ptr_array_add(results, &unread);
    return sb_merge(pool, (const SbResult *const *)results->pdata, results->len);
}

SbExit sb_command_report(char **arguments)
{
    SbPublishing publishing = {0};
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autoptr(GArray) entries = sb_entries_new();
    sb_publishing_add_options(&publishing, entries);
    char **paths = sb_parse_options(
        pool, arguments, entries,
        (SbUsage){
            .operands = "RESULT.json...",
            .summary = "Merges the results of shards, devices and nights, judges them again, and writes reports.",
            .examples = "  samebits report shard-*.json --json tonight.json --junit tonight.xml\n"
                        "  samebits report nights/*.json --html history.html\n"
                        "  samebits report a100.json h100.json --require-device A100 --require-device H100\n",
        });
    if (!paths)
        return SB_EXIT_INCOMPLETE;
    g_autoptr(GError) error = NULL;
    if (!paths[0] || !sb_publishing_prepare(&publishing, pool, &error) || !note_inputs(&publishing, paths, &error)) {
        sb_complain("%s", error ? error->message : "report needs a result; `samebits run --json FILE` writes one");
        return SB_EXIT_INCOMPLETE;
    }
    size_t read_count;
    SbResult merged = merge_files(pool, paths, &publishing, &read_count);
    for (size_t i = 0; i < merged.problem_count; i++)
        sb_complain("%s", merged.problems[i]);
    if (merged.kernel_count + merged.problem_count == 0)
        sb_complain("the results hold no variant");
    /* A mistyped name must not replace a report with an empty one. */
    return read_count > 0 ? sb_publish(pool, &publishing, &merged, NULL) : SB_EXIT_INCOMPLETE;
}
