#include "report/terminal.h"

#include "report/limits.h"
#include "report/phrases.h"
#include "report/sections.h"

static void put_limits(SbPage *page, const SbResult *result)
{
    const char *bound = sb_bound_text(page->pool, result);
    if (bound)
        sb_page_prose(page, 0, SB_INK_PLAIN, "%s", bound);
    size_t most_named = page->style.verbose ? SIZE_MAX : SB_FEW_NAMED;
    for (const char *const *limit = sb_limits(page->pool, result, most_named); *limit; limit++)
        sb_page_prose(page, 0, SB_INK_NOTICE, "%s", *limit);
    for (size_t i = 0; i < result->problem_count; i++)
        sb_page_prose(page, 0, SB_INK_BAD, "Not done: %.*s", (int)strcspn(result->problems[i], "\n"),
                      result->problems[i]);
}

static void put_overview(SbPage *page, const SbResult *result)
{
    sb_page_prose(page, 0, SB_INK_BOLD, "%s", sb_ran_on_text(page->pool, result));
    sb_page_gap(page);
    sb_section_table(page, result);
}

static void put_details(SbPage *page, const SbResult *result, bool passed)
{
    for (size_t i = 0; i < result->kernel_count; i++)
        if (result->kernels[i].passed == passed)
            sb_section_details(page, result, &result->kernels[i]);
}

char *sb_report_terminal(const SbResult *result, SbTerminalStyle style)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbPage page = {pool, g_string_new(NULL), style};
    if (result->kernel_count > 0) {
        if (sb_is_check(result)) {
            put_details(&page, result, false);
            put_details(&page, result, true);
            sb_page_gap(&page);
            put_overview(&page, result);
        } else {
            put_overview(&page, result);
            for (size_t i = 0; i < result->kernel_count; i++)
                sb_section_details(&page, result, &result->kernels[i]);
        }
        sb_page_gap(&page);
        put_limits(&page, result);
        bool good = !sb_status_count(result, SB_STATUS_FAILED) && !result->problem_count && !result->regression_count;
        sb_page_line(&page, 0, good ? SB_INK_GOOD : SB_INK_BAD, "%s.", sb_totals_text(pool, result));
    } else if (result->unchecked_count > 0) {
        put_limits(&page, result);
    }
    return g_string_free(page.text, false);
}

char *sb_report_variant(const SbResult *result, const SbVariantResult *variant)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbPage page = {.pool = pool, .text = g_string_new(NULL)};
    sb_section_details(&page, result, variant);
    return g_string_free(page.text, false);
}
