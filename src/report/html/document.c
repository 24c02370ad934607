/* The page as a whole: the outcome, the verdicts, what they leave open, then every variant. */
#include "report/formats.h"
#include "report/html/parts.h"
#include "report/limits.h"

static const char *const verdict_meanings[SB_VERDICT_COUNT] = {
    [SB_VERDICT_NO_DEFECT] = "Checked, but not repeated to compare its bits",
    [SB_VERDICT_BITWISE] = "The same bits in every run of every cell",
    [SB_VERDICT_WITHIN_TOLERANCE] = "Bits differ, but the values are close",
    [SB_VERDICT_MISMATCH] = "Cells are far from each other or the reference",
    [SB_VERDICT_RACY] = "A defect was seen, or runs are far apart",
    [SB_VERDICT_ERROR] = "It could not finish",
};

static void put_head(SbMarkup *html, const SbResult *result)
{
    sb_markup(
        html,
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<title>samebits: %s</title>\n<style>\n",
        sb_totals_text(html->pool, result));
    g_string_append(html->text, sb_html_style);
    sb_markup(html, "</style>\n</head>\n<body>\n");
}

static void put_tiles(SbMarkup *html, const SbResult *result)
{
    size_t counts[SB_VERDICT_COUNT] = {0};
    for (size_t i = 0; i < result->kernel_count; i++)
        counts[result->kernels[i].verdict]++;
    sb_markup(html, "<div class=\"tiles\">");
    for (int verdict = SB_VERDICT_COUNT - 1; verdict >= 0; verdict--) {
        /* No cells of a checked program are compared with each other, and nothing else goes without repeats. */
        if (verdict == (sb_is_check(result) ? SB_VERDICT_MISMATCH : SB_VERDICT_NO_DEFECT) && !counts[verdict])
            continue;
        sb_markup(html, "<div class=\"tile %s%s\"><b>%zu</b>", sb_verdict_names[verdict],
                  counts[verdict] ? "" : " none", counts[verdict]);
        sb_html_badge(html, verdict);
        sb_markup(html, "<p>%s</p></div>",
                  verdict == SB_VERDICT_BITWISE && sb_is_check(result)
                      ? "No defect, and the same bits under other schedules"
                      : verdict_meanings[verdict]);
    }
    sb_markup(html, "</div>\n");
}

static void put_header(SbMarkup *html, const SbResult *result)
{
    const SbOrigin *latest = NULL;
    for (size_t i = 0; i < result->kernel_count; i++)
        if (g_strcmp0(result->kernels[i].provenance.finished, latest ? latest->finished : NULL) > 0)
            latest = &result->kernels[i].provenance;
    sb_markup(html, "<header><p class=\"brand\"><b>samebits</b> %s report",
              sb_is_check(result) ? "check" : "reproducibility");
    if (latest)
        sb_markup(html, "<span>%s &middot; version %s</span>", latest->finished, latest->samebits);
    sb_markup(html, "</p>\n<h1>%s</h1>\n<p class=\"scope\">%s</p>\n", sb_totals_text(html->pool, result),
              sb_ran_on_text(html->pool, result));
    put_tiles(html, result);
    sb_markup(html, "</header>\n");
}

static void put_alert(SbMarkup *html, const char *heading, const char *const *texts, size_t count)
{
    if (count == 0)
        return;
    sb_markup(html, "<section class=\"alert\"><h2>%s</h2><ul>", heading);
    for (size_t i = 0; i < count; i++)
        sb_markup(html, "<li class=\"problem\">%s</li>", texts[i]);
    sb_markup(html, "</ul></section>\n");
}

static void put_failures(SbMarkup *html, const SbResult *result, const char *heading, bool known)
{
    enum { MOST_LISTED = 8 };
    size_t failed = 0;
    for (size_t i = 0; i < result->kernel_count; i++) {
        const SbVariantResult *variant = &result->kernels[i];
        const SbNight *since = sb_failing_since(variant);
        if (variant->passed || (since != NULL) != known || failed++ >= MOST_LISTED)
            continue;
        if (failed == 1)
            sb_markup(html, "<section class=\"alert\"><h2>%s</h2><ul>", heading);
        sb_markup(html, "<li><a href=\"#v%zu\">%s</a> %s", i, sb_variant_text(html->pool, variant),
                  sb_verdict_text(html->pool, variant));
        if (since)
            sb_markup(html, " <span class=\"faint\">since %s</span>", since->when);
        sb_markup(html, "</li>");
    }
    if (failed > MOST_LISTED)
        sb_markup(html, "<li>and %zu more, below</li>", failed - MOST_LISTED);
    if (failed > 0)
        sb_markup(html, "</ul></section>\n");
}

static void put_list(SbMarkup *html, const char *heading, const char *const *sentences, const char *otherwise)
{
    sb_markup(html, "<section><h2>%s</h2><ul>", heading);
    for (const char *const *sentence = sentences; *sentence; sentence++)
        sb_markup(html, "<li>%s</li>", *sentence);
    if (!*sentences)
        sb_markup(html, "<li class=\"faint\">%s</li>", otherwise);
    sb_markup(html, "</ul></section>");
}

static void put_caveats(SbMarkup *html, const SbResult *result)
{
    sb_markup(html, "<div class=\"caveats\">");
    put_list(html, "Not checked", sb_limits(html->pool, result, SB_FEW_NAMED),
             sb_is_check(result)
                 ? "No check was skipped or reduced. The verdicts hold for what the program did with these inputs."
                 : "No check was skipped or reduced. The verdicts hold for these inputs, cells and devices.");
    put_list(html, "Waived", sb_waivers(html->pool, result), "No finding was waived.");
    sb_markup(html, "</div>\n");
}

static void put_experiments(SbMarkup *html, const SbResult *result)
{
    for (SbGroup group = {0}; sb_next_group(result, &group);) {
        const char *file = group.first->provenance.file;
        sb_markup(html, "<section class=\"experiment %s\"><h2>%s <code>%s</code></h2>\n",
                  sb_html_state(group.first, group.end), group.first->experiment, file ? file : "");
        if (sb_has_matrix(group.first))
            sb_html_comparison(html, result, group);
        for (const SbVariantResult *variant = group.first; variant < group.end; variant++)
            sb_html_variant(html, result, variant);
        sb_markup(html, "</section>\n");
    }
}

char *sb_report_html(const SbResult *result)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbMarkup html = {pool, g_string_new(NULL)};
    put_head(&html, result);
    put_header(&html, result);
    sb_markup(&html, "<main>\n");
    put_alert(&html, "Not done", result->problems, result->problem_count);
    put_alert(&html, "Worse than the baseline", result->regressions, result->regression_count);
    const char *const *idle = sb_no_output_warnings(pool, result);
    put_alert(&html, "No output written", idle, g_strv_length((char **)idle));
    put_failures(&html, result, sb_has_history(result) ? "New failures" : "Failed", false);
    put_failures(&html, result, "Still failing", true);
    if (result->kernel_count + result->unchecked_count > 0) {
        sb_html_verdicts(&html, result);
        put_caveats(&html, result);
        put_experiments(&html, result);
    }
    sb_markup(&html, "</main>\n</body>\n</html>\n");
    return sb_markup_finish(&html);
}
