/* A summary for a CI page. It stays short, since GitHub refuses one of more than 1 MiB: failures come first, and the
 * rest is counted once there is no room to name it. */
#include <inttypes.h>

#include "report/formats.h"
#include "report/limits.h"
#include "report/phrases.h"
#include "report/terminal.h"

enum { MOST_ROWS = 200, MOST_ITEMS = 50, MOST_EXPLAINED = 20, LONGEST_TEXT = 1000, LONGEST_EXPLANATION = 8000 };

static char *safe_start(const char *text, size_t most)
{
    g_autofree char *start = g_strdup_printf("%.*s%s", (int)most, text, strlen(text) > most ? "..." : "");
    return sb_terminal_safe(start);
}

/* One line, in which nothing is markup, a link or the edge of a table's cell. */
static const char *escaped(SbPool *pool, const char *text)
{
    g_autofree char *line = g_strdelimit(safe_start(text, LONGEST_TEXT), "\n\t", ' ');
    g_autoptr(GRegex) special =
        g_regex_new("[\\\\`*\\[\\]<>|&~#$@]|(?<![[:alnum:]])_|_(?![[:alnum:]])|:(?=[/a-z])|(?<=www)\\.", 0, 0, NULL);
    return sb_pool_own(pool, g_regex_replace(special, line, -1, 0, "\\\\\\0", 0, NULL), g_free);
}

static const char *last_column(SbPool *pool, const SbVariantResult *variant, bool checked)
{
    if (checked)
        return variant->kernel.launches ? sb_pool_printf(pool, "%" PRIu64, variant->kernel.launches) : "";
    return sb_best_seconds(variant) > 0 ? sb_seconds_text(pool, sb_best_seconds(variant)) : "";
}

static void put_row(SbPool *pool, GString *page, const SbVariantResult *variant, bool checked)
{
    bool measured = variant->effects.runs != SB_EFFECT_UNTESTED;
    g_string_append_printf(page, "| %s | %s | %s | %s | %s | %s | %s |\n",
                           variant->passed ? sb_status_words[sb_test_status(variant->verdict, true)] : "**FAIL**",
                           escaped(pool, sb_variant_text(pool, variant)), sb_verdict_names[variant->verdict],
                           sb_cause_text(pool, variant), sb_check_names[variant->checks.races],
                           measured ? sb_error_text(pool, sb_extremes(variant, NULL, SB_AGAINST_EACH_OTHER)) : "",
                           last_column(pool, variant, checked));
}

static void put_table(SbPool *pool, GString *page, const SbResult *result)
{
    bool checked = sb_is_check(result);
    const char *noun = checked ? "kernel" : "variant";
    g_string_append_printf(page,
                           "\n| | %s | verdict | cause | race check | worst difference | %s |\n"
                           "|---|---|---|---|---|--:|--:|\n",
                           noun, checked ? "launches" : "time");
    size_t rows = 0;
    for (int passed = 0; passed <= 1; passed++)
        for (size_t i = 0; i < result->kernel_count; i++)
            if (result->kernels[i].passed == passed && rows++ < MOST_ROWS)
                put_row(pool, page, &result->kernels[i], checked);
    if (rows > MOST_ROWS)
        g_string_append_printf(page, "\nAnd %zu more %ss, which the HTML report shows.\n", rows - MOST_ROWS, noun);
}

/* The terminal's text for each new failure, as an indented block of code, which nothing in it can end. */
static void put_failures(SbPool *pool, GString *page, const SbResult *result)
{
    size_t failures = 0;
    for (const SbVariantResult *variant = result->kernels; variant < result->kernels + result->kernel_count;
         variant++) {
        if (variant->passed || sb_failing_since(variant) || failures++ >= MOST_EXPLAINED)
            continue;
        g_autofree char *details = sb_report_variant(result, variant),
                        *start = safe_start(details, LONGEST_EXPLANATION);
        g_autoptr(GString) block = g_string_new(g_strchomp(start));
        g_string_replace(block, "\n", "\n    ", 0);
        g_string_append_printf(page, "\n### %s: %s\n\n    %s\n", sb_has_history(result) ? "New failure" : "Failed",
                               escaped(pool, sb_variant_text(pool, variant)), block->str);
    }
    if (failures > MOST_EXPLAINED)
        g_string_append_printf(page, "\nAnd %zu more failures, which the HTML report explains.\n",
                               failures - MOST_EXPLAINED);
}

static void put_list(SbPool *pool, GString *page, const char *heading, const char *const *items, size_t count)
{
    if (count > 0)
        g_string_append_printf(page, "\n### %s\n\n", heading);
    for (size_t i = 0; i < MIN(count, MOST_ITEMS); i++)
        g_string_append_printf(page, "- %s\n", escaped(pool, items[i]));
    if (count > MOST_ITEMS)
        g_string_append_printf(page, "- And %zu more.\n", count - MOST_ITEMS);
}

static void put_sentences(SbPool *pool, GString *page, const char *heading, const char *const *sentences)
{
    put_list(pool, page, heading, sentences, g_strv_length((char **)sentences));
}

static void put_known_failures(SbPool *pool, GString *page, const SbResult *result)
{
    const char **items = NULL;
    size_t count = 0;
    for (const SbVariantResult *variant = result->kernels; variant < result->kernels + result->kernel_count; variant++)
        if (!variant->passed && sb_failing_since(variant))
            *SB_APPEND(pool, items, count) =
                sb_pool_printf(pool, "%s, since %s: %s", sb_variant_text(pool, variant),
                               sb_failing_since(variant)->when, sb_verdict_text(pool, variant));
    put_list(pool, page, "Still failing", items, count);
}

static void put_changes(SbPool *pool, GString *page, const SbResult *result)
{
    const char **items = NULL;
    size_t count = 0;
    for (const SbVariantResult *variant = result->kernels; variant < result->kernels + result->kernel_count; variant++)
        if (sb_first_change(variant))
            *SB_APPEND(pool, items, count) = sb_pool_printf(pool, "%s, %s", sb_variant_text(pool, variant),
                                                            sb_change_text(pool, sb_first_change(variant)));
    put_list(pool, page, "First changed", items, count);
}

char *sb_report_markdown(const SbResult *result)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    GString *page = g_string_new(NULL);
    g_string_printf(page, "## samebits: %s\n\n%s.\n", sb_totals_text(pool, result),
                    escaped(pool, sb_ran_on_text(pool, result)));
    put_list(pool, page, "Not done", result->problems, result->problem_count);
    put_list(pool, page, "Worse than the baseline", result->regressions, result->regression_count);
    put_sentences(pool, page, "No output written", sb_no_output_warnings(pool, result));
    if (result->kernel_count + result->unchecked_count == 0)
        return g_string_free(page, false);
    put_table(pool, page, result);
    const char *bound = sb_bound_text(pool, result);
    if (bound)
        g_string_append_printf(page, "\n%s\n", bound);
    put_failures(pool, page, result);
    put_known_failures(pool, page, result);
    put_changes(pool, page, result);
    put_sentences(pool, page, "Waived", sb_waivers(pool, result));
    put_sentences(pool, page, "Not checked", sb_limits(pool, result, SB_FEW_NAMED));
    return g_string_free(page, false);
}
