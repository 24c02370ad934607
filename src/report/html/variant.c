/* One variant's card: what was found, then the evidence. */
#include "report/html/parts.h"
#include "report/limits.h"

static void put_contracts(SbMarkup *html, const SbVariantResult *variant)
{
    bool any_required = memchr(variant->policy.required, true, sizeof variant->policy.required);
    if (variant->verdict == SB_VERDICT_NO_DEFECT || (variant->kernel.is_checked && !any_required))
        return;
    sb_markup(html, "<ul class=\"contracts\">");
    for (SbContract contract = 0; contract < SB_CONTRACT_COUNT; contract++) {
        bool holds = variant->contracts[contract], required = variant->policy.required[contract];
        sb_markup(html, "<li class=\"%s%s\">%s %s%s", holds ? "holds" : "broken", required ? " required" : "",
                  holds ? "✓" : "✕", sb_contract_names[contract], required ? " (required)" : "");
    }
    if (!any_required)
        sb_markup(html, "<li class=\"required\">no contract is required");
    sb_markup(html, "</ul>");
}

void sb_html_variant(SbMarkup *html, const SbResult *result, const SbVariantResult *variant)
{
    sb_markup(html, "<article id=\"v%td\" class=\"%s\"><div class=\"title\"><h3><span>%s/</span>%s</h3>",
              variant - result->kernels, sb_html_state(variant, variant + 1), variant->experiment,
              sb_variant_short_name(variant));
    sb_html_outcome(html, variant->verdict, variant->passed);
    sb_html_badge(html, variant->verdict);
    sb_markup(html, "<span>%s</span>", sb_cause_text(html->pool, variant));
    put_contracts(html, variant);
    sb_markup(html, "</div>\n");

    if (variant->kernel.short_name && !sb_variant_is_other_operation(variant))
        sb_markup(html, "<p class=\"legend\"><code>%s</code><br>%s</p>", variant->name,
                  (variant->kernel.is_checked ? sb_checked_text : sb_traced_text)(html->pool, &variant->kernel));
    if (sb_no_output_text(variant))
        sb_markup(html, "<p class=\"finding grave\"><b>%s</b></p>", sb_no_output_text(variant));
    sb_html_findings(html, variant, &variant->findings);
    sb_html_findings(html, variant, &variant->notes);
    const char *alternative = sb_alternative_text(html->pool, result, variant);
    if (alternative)
        sb_markup(html, "<p class=\"advice\">%s</p>", alternative);
    if (variant->printed)
        sb_markup(html, "<h4>The kernels printed</h4><pre class=\"printed\">%s</pre>", variant->printed);

    sb_markup(html, "<div class=\"evidence\">");
    (sb_has_matrix(variant) ? sb_html_grid : sb_html_launches)(html, variant);
    sb_html_outputs(html, variant);
    sb_markup(html, "</div>\n");
    sb_html_history(html, variant);
    g_autofree char *limits = g_strjoinv(" ", (char **)sb_variant_limits(html->pool, variant));
    if (*limits)
        sb_markup(html, "<p class=\"limit\">%s</p>", limits);
    sb_html_coverage(html, variant);
    sb_html_provenance(html, variant);
    sb_markup(html, "</article>\n");
}
