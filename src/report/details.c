/* What was found in one variant, and what to do about it. */
#include "report/phrases.h"
#include "report/sections.h"

enum { INDENT = 2, MOST_FINDINGS = 6, MOST_PRINTED_LINES = 12 };

static void put_site(SbPage *page, const SbSite *site, bool brief)
{
    const char *role = brief ? NULL : site->role;
    sb_page_line(page, INDENT + 2, SB_INK_PLAIN, "%s:%d%s%s", site->file, site->line, role ? ": " : "",
                 role ? role : "");
    if (site->source)
        sb_page_line(page, INDENT + 2, SB_INK_BOLD, "%5d | %s", site->line, site->source);
}

/* `brief` is for what is legal and passes. */
static void put_finding(SbPage *page, const SbVariantResult *variant, const SbFinding *finding, bool brief)
{
    if (finding->cause == SB_CAUSE_COMPILE) {
        sb_page_line(page, INDENT, SB_INK_PLAIN, "%s", finding->message);
        return;
    }
    sb_page_prose(page, INDENT, SB_INK_PLAIN, "%s (%s): %s", sb_finding_name(finding),
                  sb_finding_nature(variant, finding), finding->message);
    for (size_t i = 0; i < finding->site_count; i++)
        put_site(page, &finding->sites[i], brief && finding->cause != SB_CAUSE_UNEXPLAINED);
    if (finding->waiver)
        sb_page_prose(page, INDENT + 2, SB_INK_PLAIN, "waiver: %s", finding->waiver);
    /* Across devices, it says how much of the output the size of the difference rests on. */
    bool across_devices = finding->cause == SB_CAUSE_ARCHITECTURE && variant->device_count > 0;
    if (finding->why && (!brief || finding->cause == SB_CAUSE_UNEXPLAINED || across_devices))
        sb_page_prose(page, INDENT + 2, SB_INK_PLAIN, "why: %s", finding->why);
    if (brief)
        return;
    if (finding->repair)
        sb_page_prose(page, INDENT + 2, SB_INK_NOTICE, "repair: %s", finding->repair);
    if (finding->evidence)
        sb_page_line(page, INDENT + 2, SB_INK_FAINT, "evidence: %s", sb_evidence_text(page->pool, finding));
    if (finding->replay && sb_cause_kind(finding->cause) != SB_KIND_MATRIX)
        sb_page_line(page, INDENT + 2, SB_INK_FAINT, "replay: %s", finding->replay);
}

static void put_findings(SbPage *page, const SbVariantResult *variant, const SbFindings *findings, bool brief)
{
    size_t shown = 0, most = page->style.verbose ? SIZE_MAX : MOST_FINDINGS;
    for (SbCause cause = 0; cause < SB_CAUSE_COUNT; cause++)
        for (const SbFinding *finding = findings->items; finding < findings->items + findings->count; finding++)
            if (finding->cause == cause && shown++ < most)
                put_finding(page, variant, finding, !page->style.verbose && (brief || finding->waiver));
    if (shown > most)
        sb_page_line(page, INDENT, SB_INK_FAINT, "and %zu more: --verbose shows them", shown - most);
}

static void put_printed(SbPage *page, const char *printed)
{
    g_auto(GStrv) lines = g_strsplit(printed, "\n", page->style.verbose ? -1 : MOST_PRINTED_LINES + 1);
    sb_page_line(page, INDENT, SB_INK_PLAIN, "the kernels printed:");
    for (size_t i = 0; lines[i]; i++) {
        bool rest = !page->style.verbose && i == MOST_PRINTED_LINES && *lines[i];
        sb_page_line(page, INDENT + 2, SB_INK_FAINT, "%s", rest ? "[--verbose shows more]" : lines[i]);
    }
}

static bool holds_non_finite(const SbVariantResult *variant)
{
    for (const SbCellResult *cell = variant->cells; cell < variant->cells + variant->cell_count; cell++)
        for (size_t i = 0; i < cell->plain.output_count; i++)
            if (cell->plain.outputs[i].nans || cell->plain.outputs[i].infinities)
                return true;
    return false;
}

static void put_heading(SbPage *page, const SbVariantResult *variant)
{
    sb_page_gap(page);
    sb_page_line(page, 0, variant->passed ? SB_INK_BOLD : SB_INK_BAD, "%s: %s%s", sb_variant_text(page->pool, variant),
                 sb_verdict_names[variant->verdict], sb_broken_contracts_text(page->pool, variant));
    if (!variant->kernel.short_name)
        return;
    if (page->style.verbose && strcmp(variant->name, variant->kernel.short_name) != 0)
        sb_page_line(page, INDENT, SB_INK_FAINT, "%s", variant->name);
    sb_page_line(page, INDENT, SB_INK_FAINT, "%s", sb_traced_text(page->pool, &variant->kernel));
}

void sb_section_details(SbPage *page, const SbResult *result, const SbVariantResult *variant)
{
    bool needs_attention = !variant->passed || variant->verdict < SB_VERDICT_WITHIN_TOLERANCE;
    if (!page->style.verbose && variant->findings.count + variant->notes.count == 0 && !variant->printed &&
        !holds_non_finite(variant) && !sb_first_change(variant))
        return;
    put_heading(page, variant);
    put_findings(page, variant, &variant->findings, !needs_attention);
    put_findings(page, variant, &variant->notes, true);
    /* The numbers add little once a defect has been named. */
    bool has_defect = variant->cause_count > 0 && sb_cause_kind(variant->causes[0]) <= SB_KIND_DEFECT;
    sb_section_outputs(page, variant, needs_attention && !has_defect);
    const char *alternative = sb_alternative_text(page->pool, result, variant);
    if (alternative)
        sb_page_prose(page, INDENT, SB_INK_NOTICE, "%s", alternative);
    if (sb_first_change(variant))
        sb_page_prose(page, INDENT, SB_INK_NOTICE, "first changed %s",
                      sb_change_text(page->pool, sb_first_change(variant)));
    if (variant->printed)
        put_printed(page, variant->printed);
}
