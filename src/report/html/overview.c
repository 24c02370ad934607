/* The tables that set variants side by side. */
#include <inttypes.h>

#include "report/html/parts.h"
#include "report/limits.h"

void sb_html_badge(SbMarkup *html, SbVerdict verdict)
{
    sb_markup(html, "<span class=\"badge %s\">%s</span>", sb_verdict_names[verdict], sb_verdict_names[verdict]);
}

void sb_html_outcome(SbMarkup *html, SbVerdict verdict, bool passed)
{
    static const char *const classes[] = {
        [SB_STATUS_FAILED] = "fail", [SB_STATUS_SKIPPED] = "skip", [SB_STATUS_PASSED] = "pass"};
    SbTestStatus status = sb_test_status(verdict, passed);
    sb_markup(html, "<span class=\"outcome %s\">%s</span>", classes[status], sb_status_words[status]);
}

const char *sb_html_state(const SbVariantResult *first, const SbVariantResult *end)
{
    for (const SbVariantResult *variant = first; variant < end; variant++)
        if (!variant->passed)
            return "failed";
    return "passed";
}

static bool was_measured(const SbVariantResult *variant)
{
    return variant->effects.runs != SB_EFFECT_UNTESTED;
}

static const char *error_text(SbPool *pool, const SbVariantResult *variant, SbAgainst against)
{
    SbExtremes extremes = sb_extremes(variant, NULL, against);
    bool known = against == SB_AGAINST_REFERENCE ? extremes.compared : was_measured(variant);
    return known ? sb_error_text(pool, extremes) : "";
}

static const char *time_text(SbPool *pool, const SbVariantResult *variant)
{
    return sb_best_seconds(variant) > 0 ? sb_seconds_text(pool, sb_best_seconds(variant)) : "";
}

static void put_outcome(SbMarkup *html, const SbResult *result, const SbVariantResult *variant)
{
    sb_markup(html, "<tr class=\"%s\"><th><a href=\"#v%td\"><span>%s/</span>%s</a>%s<td>",
              sb_html_state(variant, variant + 1), variant - result->kernels, variant->experiment,
              sb_variant_short_name(variant), sb_first_change(variant) ? " (changed)" : "");
    sb_html_outcome(html, variant->verdict, variant->passed);
    sb_markup(html, "<td>");
    sb_html_badge(html, variant->verdict);
    sb_markup(html, "<td>%s", sb_cause_text(html->pool, variant));
}

static void put_traced_columns(SbMarkup *html, const SbVariantResult *variant)
{
    const SbKernelFacts *kernel = &variant->kernel;
    sb_markup(html, "<td class=\"number\">%s<td class=\"number\">%s<td>%s<td>%s\n",
              error_text(html->pool, variant, SB_AGAINST_EACH_OTHER), sb_launches_text(html->pool, kernel),
              sb_atomics_names[kernel->atomics], kernel->library ? kernel->library : "");
}

static void put_checked_columns(SbMarkup *html, const SbVariantResult *variant)
{
    sb_markup(html, "<td class=\"%s\">%s<td class=\"number\">%s",
              variant->checks.races == SB_CHECK_DONE ? "same" : "close", sb_check_names[variant->checks.races],
              error_text(html->pool, variant, SB_AGAINST_EACH_OTHER));
    if (sb_variant_is_other_operation(variant))
        sb_markup(html, "<td><td>\n");
    else
        sb_markup(html, "<td class=\"number\">%" PRIu64 "<td class=\"number\">%" PRIu64 "\n", variant->kernel.launches,
                  variant->kernel.replayed);
}

static void put_effect(SbMarkup *html, SbEffect effect)
{
    static const char *const effect_classes[SB_EFFECT_COUNT] = {
        [SB_EFFECT_UNTESTED] = "faint", [SB_EFFECT_SAME] = "same", [SB_EFFECT_HIDDEN] = "faint",
        [SB_EFFECT_CLOSE] = "close",    [SB_EFFECT_FAR] = "far",
    };
    sb_markup(html, "<td class=\"%s\">%s", effect_classes[effect], sb_effect_words[effect]);
}

static void put_columns(SbMarkup *html, const SbVariantResult *variant, const bool *shown_axes)
{
    put_effect(html, variant->effects.runs);
    for (size_t i = 0; i < sb_axis_count; i++)
        if (shown_axes[i])
            put_effect(html, variant->effects.axes[i]);
    sb_markup(html, "<td class=\"%s\">%s<td class=\"number\">%s<td class=\"number\">%s\n",
              variant->checks.races == SB_CHECK_DONE ? "same" : "close", sb_check_names[variant->checks.races],
              error_text(html->pool, variant, SB_AGAINST_EACH_OTHER), time_text(html->pool, variant));
}

void sb_html_verdicts(SbMarkup *html, const SbResult *result)
{
    bool shown_axes[SB_MOST_AXES] = {0};
    for (size_t i = 0; i < result->kernel_count; i++)
        for (size_t axis = 0; axis < sb_axis_count; axis++)
            shown_axes[axis] |= sb_shows_axis(&result->kernels[i], axis);
    if (sb_status_count(result, SB_STATUS_FAILED) > 0)
        sb_markup(html, "<input type=\"checkbox\" id=\"filter\"><label for=\"filter\">Only failures</label>");
    bool traced = sb_is_of_programs(result), checked = sb_is_check(result);
    sb_markup(html,
              "<section><h2>Verdicts</h2><div class=\"panel\"><table "
              "class=\"verdicts\"><thead><tr><th>%s<th>result<th>verdict<th>cause",
              traced ? "kernel" : "variant");
    if (!traced)
        sb_markup(html, "<th>runs");
    for (size_t i = 0; i < sb_axis_count; i++)
        if (shown_axes[i])
            sb_markup(html, "<th>%s", sb_axes[i].name);
    if (checked)
        sb_markup(html, "<th>race check<th class=\"number\">worst<th class=\"number\">launches<th "
                        "class=\"number\">repeated</thead>\n");
    else if (traced)
        sb_markup(html, "<th class=\"number\">worst<th class=\"number\">replayed<th>atomics<th>library</thead>\n");
    else
        sb_markup(html, "<th>race check<th class=\"number\">worst<th class=\"number\">time</thead>\n");
    for (SbGroup group = {0}; sb_next_group(result, &group);) {
        sb_markup(html, "<tbody class=\"%s\">", sb_html_state(group.first, group.end));
        for (const SbVariantResult *variant = group.first; variant < group.end; variant++) {
            put_outcome(html, result, variant);
            if (checked)
                put_checked_columns(html, variant);
            else if (traced)
                put_traced_columns(html, variant);
            else
                put_columns(html, variant, shown_axes);
        }
    }
    const char *bound = sb_bound_text(html->pool, result);
    sb_markup(html, "</table></div><p class=\"legend\">%s %s</p></section>\n", sb_legend(result), bound ? bound : "");
}

/* What variants are compared by. */
enum { SPREAD, OFF_REFERENCE, TIME, MEASURE_COUNT };

static double measure(const SbVariantResult *variant, int which)
{
    if (which == TIME)
        return sb_best_seconds(variant);
    return sb_extremes(variant, NULL, which == SPREAD ? SB_AGAINST_EACH_OTHER : SB_AGAINST_REFERENCE).absolute;
}

static void put_bars(SbMarkup *html, SbGroup group, const SbVariantResult *variant, const double *most)
{
    const char *texts[] = {[SPREAD] = error_text(html->pool, variant, SB_AGAINST_EACH_OTHER),
                           [OFF_REFERENCE] = error_text(html->pool, variant, SB_AGAINST_REFERENCE),
                           [TIME] = time_text(html->pool, variant)};
    for (int which = 0; which < MEASURE_COUNT; which++) {
        if (most[which] == 0)
            continue;
        double share = fmin(measure(variant, which) / most[which], 1);
        sb_markup(html, "<td><div class=\"bar\">");
        if (share > 0)
            sb_markup(html, "<i style=\"width:%.1f%%\"></i>", 55 * share);
        sb_markup(html, "%s <small>%s</small></div>", texts[which],
                  which == TIME ? sb_slowdown_text(html->pool, sb_best_seconds(variant), group.fastest) : "");
    }
}

void sb_html_comparison(SbMarkup *html, const SbResult *result, SbGroup group)
{
    static const char *const headings[] = {[SPREAD] = "worst difference",
                                           [OFF_REFERENCE] = "worst error against the reference",
                                           [TIME] = "time, in the fastest cell"};
    double most[MEASURE_COUNT] = {0};
    size_t measured = 0;
    for (const SbVariantResult *variant = group.first; variant < group.end; variant++) {
        measured += was_measured(variant);
        for (int which = 0; which < MEASURE_COUNT; which++)
            most[which] = fmax(most[which], measure(variant, which));
    }
    if (measured < 2 || most[SPREAD] + most[OFF_REFERENCE] + most[TIME] == 0)
        return;
    sb_markup(html, "<div class=\"panel\"><table class=\"comparison\"><thead><tr><th>variant<th>verdict");
    for (int which = 0; which < MEASURE_COUNT; which++)
        if (most[which] > 0)
            sb_markup(html, "<th>%s", headings[which]);
    sb_markup(html, "<tbody>");
    for (const SbVariantResult *variant = group.first; variant < group.end; variant++) {
        sb_markup(html, "<tr><th><a href=\"#v%td\">%s</a><td>", variant - result->kernels, variant->name);
        sb_html_badge(html, variant->verdict);
        put_bars(html, group, variant, most);
    }
    sb_markup(html, "</table></div>\n");
}
