/* A variant's findings, each with its lines and their stacks. */
#include "report/html/parts.h"

/* In full, of one group. */
enum { MOST_SHOWN = 20 };

static void put_frame(SbMarkup *html, SbCaller frame, const char *between)
{
    if (frame.function && sb_frame_has_file(frame))
        sb_markup(html, "%s%s", frame.function, between);
    sb_markup(html, "<code>%s</code>", sb_frame_place(html->pool, frame));
}

static void put_stack(SbMarkup *html, const SbSite *site, size_t lead)
{
    sb_markup(html, "<details class=\"stack\"><summary>%zu frames, from ", site->stack_count + 1);
    put_frame(html, sb_site_frame(site, 0), " at ");
    sb_markup(html, "</summary><ol start=\"0\">");
    for (size_t depth = 0; depth <= site->stack_count; depth++) {
        SbCaller frame = sb_site_frame(site, depth);
        sb_markup(html, "<li class=\"%s\">", depth == lead ? "lead" : "");
        put_frame(html, frame, " ");
        if (frame.source)
            sb_markup(html, "<samp>%s</samp>", frame.source);
    }
    sb_markup(html, "</ol></details>");
}

static void put_line(SbMarkup *html, SbCaller frame, const char *role)
{
    sb_markup(html, "<p><code>%s</code> %s</p>", sb_frame_place(html->pool, frame), role ? role : "");
    if (frame.source)
        sb_markup(html, "<pre><span>%d</span>%s</pre>", frame.line, frame.source);
}

static void put_site(SbMarkup *html, const SbFinding *finding, const SbSite *site)
{
    size_t lead = sb_leading_depth(finding, site), shown = 1;
    sb_markup(html, "<div class=\"site\">");
    put_line(html, sb_site_frame(site, lead), site->role);
    if (!site->on_host && sb_shows_host_frames(finding, site)) {
        put_line(html, sb_site_frame(site, sb_host_depth(site)), "the launch");
        shown++;
    }
    if (site->stack_count >= shown)
        put_stack(html, site, lead);
    sb_markup(html, "</div>");
}

/* The caller closes its `div`. */
static void open_finding(SbMarkup *html, const SbVariantResult *variant, const SbFinding *finding)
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
        put_site(html, finding, &finding->sites[i]);
    sb_html_timeline(html, finding);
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
    sb_markup(html, "</dl>");
}

static void put_rest_of_group(SbMarkup *html, const SbVariantResult *variant, const SbFindingGroup *group)
{
    sb_markup(html, "<details><summary>%s</summary>", sb_group_text(html->pool, group));
    sb_html_listing(html, sb_group_lines(html->pool, group));
    for (size_t i = 1; i < MIN(group->count, MOST_SHOWN); i++) {
        open_finding(html, variant, group->findings[i]);
        sb_markup(html, "</div>\n");
    }
    if (group->count > MOST_SHOWN)
        sb_markup(html, "<p class=\"legend\">And %zu more, which the stored result holds.</p>",
                  group->count - MOST_SHOWN);
    sb_markup(html, "</details>");
}

void sb_html_findings(SbMarkup *html, const SbVariantResult *variant, const SbFindings *findings)
{
    SbFindingGroups groups = sb_finding_groups(html->pool, findings);
    for (size_t i = 0; i < groups.count; i++) {
        open_finding(html, variant, groups.items[i].findings[0]);
        if (groups.items[i].count > 1)
            put_rest_of_group(html, variant, &groups.items[i]);
        sb_markup(html, "</div>\n");
    }
}
