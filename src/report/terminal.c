#include "report/sections.h"

static void put_machine(SbPage *page, const SbRecord *record)
{
    const char *device = record->cell_count ? record->cells[0].device : record->backend,
               *driver = record->provenance.driver;
    if (driver)
        sb_page_line(page, 0, SB_INK_BOLD, "On %s (driver %s)", device, driver);
    else
        sb_page_line(page, 0, SB_INK_BOLD, "On the %s", device);
    sb_page_gap(page);
}

static void put_totals(SbPage *page, const SbResult *result)
{
    size_t passed = 0, problems = result->problem_count;
    for (size_t i = 0; i < result->kernel_count; i++)
        passed += result->kernels[i].passed;
    sb_page_line(page, 0, passed == result->kernel_count && !problems ? SB_INK_GOOD : SB_INK_BAD,
                 "%zu of %zu variant%s passed%s.", passed, result->kernel_count, result->kernel_count == 1 ? "" : "s",
                 problems ? ", but some of the job could not be done" : "");
}

char *sb_report_terminal(const SbResult *result, SbTerminalStyle style)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbPage page = {pool, g_string_new(NULL), style};
    if (result->kernel_count > 0) {
        put_machine(&page, &result->kernels[0]);
        sb_section_table(&page, result);
        for (size_t i = 0; i < result->kernel_count; i++)
            sb_section_details(&page, result, &result->kernels[i]);
        sb_page_gap(&page);
        sb_section_limits(&page, result);
        put_totals(&page, result);
    }
    return g_string_free(page.text, false);
}
