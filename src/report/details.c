/* What was found in one variant, and what to do about it. */
#include "report/finding_groups.h"
#include "report/limits.h"
#include "report/phrases.h"
#include "report/sections.h"

enum { INDENT = 2, MOST_GROUPS = 6, FRAMES_BELOW_LEAD = 2, HOST_CALLERS = 2, MOST_PRINTED_LINES = 12 };

/* Those at depths from `first` up to `end`. */
static void put_frames(SbPage *page, const SbSite *site, size_t first, size_t end)
{
    for (size_t depth = first; depth < end; depth++) {
        SbCaller frame = sb_site_frame(site, depth);
        bool quoted = frame.source && page->style.verbose;
        sb_page_line(page, INDENT + 4, SB_INK_FAINT, "#%zu %s%s%s", depth, sb_frame_text(page->pool, frame),
                     quoted ? ": " : "", quoted ? frame.source : "");
    }
}

static void skip_frames(SbPage *page, const SbSite *site, size_t first, size_t end)
{
    if (end - first < 2 || page->style.verbose)
        put_frames(page, site, first, end);
    else
        sb_page_line(page, INDENT + 4, SB_INK_FAINT, "... #%zu to #%zu (--verbose)", first, end - 1);
}

/* The access, and the last calls on the way from it to the leading frame, tell what that line does. */
static void put_stack(SbPage *page, const SbSite *site, size_t lead)
{
    size_t near = lead > FRAMES_BELOW_LEAD ? lead - FRAMES_BELOW_LEAD : 1;
    put_frames(page, site, 0, 1);
    skip_frames(page, site, 1, near);
    put_frames(page, site, near, lead + 1);
    skip_frames(page, site, lead + 1, sb_device_frame_count(site));
}

static void put_source(SbPage *page, SbCaller frame, SbInk ink)
{
    if (frame.source)
        sb_page_line(page, INDENT + 2, ink, "%5d | %s", frame.line, frame.source);
}

/* The launch, for a site on the device; and the calls that led to it, or to a site on the host. */
static void put_host_frames(SbPage *page, const SbSite *site)
{
    size_t lead = sb_host_depth(site), end = site->stack_count + 1;
    if (!site->on_host && !sb_is_in_python_library(site)) {
        sb_page_line(page, INDENT + 4, SB_INK_PLAIN, "launched by %s",
                     sb_frame_text(page->pool, sb_site_frame(site, lead)));
        put_source(page, sb_site_frame(site, lead), SB_INK_PLAIN);
    }
    if (page->style.verbose && end > 1) {
        put_frames(page, site, sb_device_frame_count(site), end);
        return;
    }
    size_t near = MIN(end, lead + 1 + HOST_CALLERS);
    for (size_t depth = lead + 1; depth < near; depth++)
        sb_page_line(page, INDENT + 4, SB_INK_FAINT, "called by %s%s",
                     sb_frame_text(page->pool, sb_site_frame(site, depth)),
                     depth + 1 == near && near < end ? ", and so on (--verbose)" : "");
}

static void put_site(SbPage *page, const SbFinding *finding, const SbSite *site, bool brief)
{
    const char *role = brief ? NULL : site->role;
    size_t lead = sb_leading_depth(finding, site);
    SbCaller frame = sb_site_frame(site, lead);
    sb_page_line(page, INDENT + 2, SB_INK_PLAIN, "%s%s%s", sb_frame_place(page->pool, frame), role ? ": " : "",
                 role ? role : "");
    put_source(page, frame, SB_INK_BOLD);
    if (brief)
        return;
    if (sb_device_frame_count(site) > 1)
        put_stack(page, site, lead);
    if (sb_shows_host_frames(finding, site))
        put_host_frames(page, site);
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
        put_site(page, finding, &finding->sites[i], brief && finding->cause != SB_CAUSE_UNEXPLAINED);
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
    /* All of a checked program's findings have the same evidence, so only their count is news. */
    if (finding->evidence && (!variant->kernel.is_checked || finding->count > 1 || page->style.verbose))
        sb_page_line(page, INDENT + 2, SB_INK_FAINT, "evidence: %s", sb_evidence_text(page->pool, finding));
    if (finding->replay && sb_cause_kind(finding->cause) != SB_KIND_MATRIX)
        sb_page_line(page, INDENT + 2, SB_INK_FAINT, "replay: %s", finding->replay);
}

static void put_group(SbPage *page, const SbVariantResult *variant, const SbFindingGroup *group, bool brief)
{
    const SbFinding *first = group->findings[0];
    put_finding(page, variant, first, !page->style.verbose && (brief || first->waiver));
    if (group->count > 1)
        sb_page_prose(page, INDENT + 2, SB_INK_PLAIN, "%s", sb_group_text(page->pool, group));
    for (size_t i = 1; page->style.verbose && i < group->count; i++)
        put_finding(page, variant, group->findings[i], false);
}

/* Those that are waived come last, so that they never crowd out one that counts. */
static void put_findings(SbPage *page, const SbVariantResult *variant, const SbFindings *findings, bool brief)
{
    SbFindingGroups groups = sb_finding_groups(page->pool, findings);
    size_t shown = 0, left = 0, most = page->style.verbose ? SIZE_MAX : MOST_GROUPS;
    for (int waived = 0; waived <= 1; waived++)
        for (size_t i = 0; i < groups.count; i++) {
            const SbFindingGroup *group = &groups.items[i];
            if ((group->findings[0]->waiver != NULL) != waived)
                continue;
            if (shown++ < most)
                put_group(page, variant, group, brief);
            else
                left += group->count;
        }
    if (left > 0)
        sb_page_line(page, INDENT, SB_INK_FAINT, "and %zu more: --verbose shows them", left);
}

static void put_missed_lines(SbPage *page, const SbVariantResult *variant)
{
    const char *summary = sb_missed_lines_text(page->pool, variant);
    if (!summary)
        return;
    sb_page_prose(page, INDENT, SB_INK_NOTICE, "%s:", summary);
    for (size_t i = 0; i < variant->coverage.line_count; i++) {
        const SbSourceLine *line = &variant->coverage.lines[i];
        if (!line->ran)
            sb_page_line(page, INDENT + 2, SB_INK_PLAIN, "%s:%d%s%s", line->file, line->line, line->source ? ": " : "",
                         line->source ? line->source : "");
    }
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
    if (!variant->kernel.is_checked)
        sb_page_line(page, INDENT, SB_INK_FAINT, "%s", sb_traced_text(page->pool, &variant->kernel));
    else if (page->style.verbose && !sb_variant_is_other_operation(variant))
        sb_page_line(page, INDENT, SB_INK_FAINT, "%s", sb_checked_text(page->pool, &variant->kernel));
}

/* Among several experiments, legal variation within a tolerance that the user chose needs no more than its row's error.
 */
static bool is_told_by_table(const SbPage *page, const SbResult *result, const SbVariantResult *variant)
{
    bool is_told = !page->style.verbose && sb_has_matrix(variant) && !holds_non_finite(variant) &&
                   g_strcmp0(result->kernels[0].experiment, result->kernels[result->kernel_count - 1].experiment) != 0;
    for (size_t i = 0; i < variant->tolerance_count; i++)
        is_told &=
            strcmp(variant->tolerances[i].basis, "stated") == 0 || strcmp(variant->tolerances[i].basis, "exact") == 0;
    return is_told;
}

void sb_section_details(SbPage *page, const SbResult *result, const SbVariantResult *variant)
{
    bool needs_attention = !variant->passed || variant->verdict < SB_VERDICT_WITHIN_TOLERANCE;
    if (!page->style.verbose && variant->findings.count + variant->notes.count == 0 && !variant->printed &&
        !holds_non_finite(variant) && !sb_first_change(variant) && !sb_variant_wrote_nothing(variant))
        return;
    put_heading(page, variant);
    if (sb_no_output_text(variant))
        sb_page_prose(page, INDENT, SB_INK_BAD, "%s", sb_no_output_text(variant));
    put_findings(page, variant, &variant->findings, !needs_attention);
    put_findings(page, variant, &variant->notes, true);
    if (page->style.verbose)
        put_missed_lines(page, variant);
    /* The numbers add little once a defect has been named. */
    bool has_defect = variant->cause_count > 0 && sb_cause_kind(variant->causes[0]) <= SB_KIND_DEFECT;
    if (needs_attention || !is_told_by_table(page, result, variant))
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
