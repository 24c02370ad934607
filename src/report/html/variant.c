/* One variant's card: what was found, then the evidence. */
#include "report/html/parts.h"
#include "report/limits.h"

static void put_contracts(SbMarkup *html, const SbVariantResult *variant)
{
    sb_markup(html, "<ul class=\"contracts\">");
    for (SbContract contract = 0; contract < SB_CONTRACT_COUNT; contract++) {
        bool holds = variant->contracts[contract], required = variant->policy.required[contract];
        sb_markup(html, "<li class=\"%s%s\">%s %s%s", holds ? "holds" : "broken", required ? " required" : "",
                  holds ? "✓" : "✕", sb_contract_names[contract], required ? " (required)" : "");
    }
    if (!memchr(variant->policy.required, true, sizeof variant->policy.required))
        sb_markup(html, "<li class=\"required\">no contract is required");
    sb_markup(html, "</ul>");
}

static void put_site(SbMarkup *html, const SbSite *site)
{
    sb_markup(html, "<div class=\"site\"><p><code>%s:%d</code> %s</p>", site->file, site->line,
              site->role ? site->role : "");
    if (site->source)
        sb_markup(html, "<pre><span>%d</span>%s</pre>", site->line, site->source);
    sb_markup(html, "</div>");
}

static void put_finding(SbMarkup *html, const SbVariantResult *variant, const SbFinding *finding)
{
    const char *nature = sb_finding_nature(variant, finding), *message = finding->message ? finding->message : "";
    bool mild = finding->note || finding->waiver || strcmp(nature, "legal") == 0;
    sb_markup(html, "<div class=\"finding %s\"><p><b>%s</b> <em>%s</em> ",
              mild                                     ? "mild"
              : finding->cause == SB_CAUSE_UNEXPLAINED ? "open"
                                                       : "grave",
              sb_finding_name(finding), nature);
    if (finding->cause == SB_CAUSE_COMPILE)
        sb_markup(html, "</p><pre>%s</pre>", message);
    else
        sb_markup(html, "%s</p>", message);
    for (size_t i = 0; i < finding->site_count; i++)
        put_site(html, &finding->sites[i]);
    const char *const facts[][2] = {{"waiver", finding->waiver},
                                    {"why", finding->why},
                                    {"repair", finding->repair},
                                    {"evidence", sb_evidence_text(html->pool, finding)}};
    sb_markup(html, "<dl>");
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        if (facts[i][1])
            sb_markup(html, "<dt>%s<dd>%s", facts[i][0], facts[i][1]);
    if (finding->replay)
        sb_markup(html, "<dt>replay<dd><code>%s</code>", finding->replay);
    sb_markup(html, "</dl></div>\n");
}

static void put_findings(SbMarkup *html, const SbVariantResult *variant, const SbFindings *findings)
{
    for (SbCause cause = 0; cause < SB_CAUSE_COUNT; cause++)
        for (size_t i = 0; i < findings->count; i++)
            if (findings->items[i].cause == cause)
                put_finding(html, variant, &findings->items[i]);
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

    if (variant->kernel.short_name)
        sb_markup(html, "<p class=\"legend\"><code>%s</code><br>%s</p>", variant->name,
                  sb_traced_text(html->pool, &variant->kernel));
    put_findings(html, variant, &variant->findings);
    put_findings(html, variant, &variant->notes);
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
    sb_html_provenance(html, variant);
    sb_markup(html, "</article>\n");
}
