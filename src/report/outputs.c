/* How a variant's outputs varied, and how that stands to the tolerance. */
#include "report/phrases.h"
#include "report/sections.h"

enum { INDENT = 2, HISTOGRAM_WIDTH = 24 };

static char shade(uint64_t count, uint64_t most)
{
    static const char shades[] = "_.:-=+*#";
    return shades[count == 0 ? 0 : 1 + (int)((double)count / (double)most * (sizeof shades - 3))];
}

static const char *histogram_text(SbPool *pool, const SbDistribution *distribution)
{
    size_t per_column = (distribution->bin_count + HISTOGRAM_WIDTH - 1) / HISTOGRAM_WIDTH;
    uint64_t columns[HISTOGRAM_WIDTH] = {0}, most = 0;
    for (size_t i = 0; i < distribution->bin_count; i++) {
        columns[i / per_column] += distribution->bins[i];
        most = MAX(most, columns[i / per_column]);
    }
    char text[HISTOGRAM_WIDTH + 1] = "";
    for (size_t i = 0; i * per_column < distribution->bin_count; i++)
        text[i] = shade(columns[i], most);
    return sb_pool_printf(pool, "%-8.2g|%s|", sb_bin_edge((int)distribution->first_bin), text);
}

static void put_distributions(SbPage *page, const SbErrors *errors)
{
    static const char *const headings[] = {"error", "mean", "deviation", "median",
                                           "90%",   "99%",  "max",       "log histogram, from"};
    static const char *const names[] = {"absolute", "relative", "ulp"};
    const SbDistribution *distributions[] = {&errors->absolute, &errors->relative, &errors->ulp};
    SbTableRow rows[1 + SB_METRIC_COUNT] = {0};
    size_t count = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
        rows[0].entries[i] = (SbTableEntry){headings[i], SB_INK_FAINT};
    for (int metric = 0; metric < SB_METRIC_COUNT; metric++) {
        const SbDistribution *d = distributions[metric];
        if (d->bin_count == 0)
            continue;
        SbTableEntry *entry = rows[count++].entries;
        (entry++)->text = names[metric];
        const double figures[] = {d->mean, d->deviation, d->median, d->p90, d->p99, d->max};
        for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
            (entry++)->text = sb_pool_printf(page->pool, "%.3g", figures[i]);
        entry->text = histogram_text(page->pool, d);
    }
    if (count > 1)
        sb_page_table(page, INDENT + 4, rows, count);
}

static void put_errors(SbPage *page, const char *against, const SbOutputResult *output, const SbErrors *errors)
{
    if (!errors || !errors->worst)
        return;
    sb_page_prose(page, INDENT + 2, SB_INK_PLAIN, "against %s: %s", against,
                  sb_errors_text(page->pool, output, errors));
    const char *specials = sb_special_errors_text(page->pool, errors);
    if (specials)
        sb_page_line(page, INDENT + 4, SB_INK_PLAIN, "among them: %s", specials);
    put_distributions(page, errors);
}

static void put_varying(SbPage *page, const SbOutputResult *output)
{
    const SbVarying *varying = output->varying;
    if (!varying || output->count == 1)
        return;
    g_autoptr(GString) map = g_string_new(NULL);
    for (size_t i = 0; i < varying->map_count; i++)
        g_string_append_c(map, shade(varying->map[i], MAX(varying->stretch, varying->map[i])));
    sb_page_line(page, INDENT + 2, SB_INK_PLAIN, "%s:\n  |%s|", sb_varying_text(page->pool, output), map->str);
}

static void put_place(SbPage *page, const SbVariantResult *variant, SbOutputPlace place, bool full)
{
    const SbOutputResult *output = place.output;
    if (full || output->spread.distinct > 1)
        sb_page_line(page, INDENT, SB_INK_PLAIN, "%s", sb_place_text(page->pool, variant, place));
    if (output->nans || output->infinities || (full && output->negative_zeros))
        sb_page_line(page, INDENT + (full ? 2 : 0), SB_INK_NOTICE, "%s", sb_special_values_text(page->pool, output));
    /* A program's memory has no names, so where it varied is the one clue to what it is. */
    if (full || !sb_has_matrix(variant))
        put_varying(page, output);
    if (!full)
        return;
    put_errors(page, "the first run", output, output->between_runs);
    put_errors(page, "the reference", output, output->against_reference);
    put_errors(page, "the first cell", output, output->against_first_cell);
}

static void put_every_place(SbPage *page, const SbVariantResult *variant, const char *name)
{
    for (const SbCellResult *cell = variant->cells; cell < variant->cells + variant->cell_count; cell++) {
        const SbSeries *both[] = {&cell->plain, &cell->disturbed};
        for (size_t i = 0; i < G_N_ELEMENTS(both); i++)
            if (sb_output_named(both[i], name))
                put_place(page, variant, (SbOutputPlace){cell, both[i], sb_output_named(both[i], name)}, true);
    }
}

void sb_section_outputs(SbPage *page, const SbVariantResult *variant, bool full)
{
    for (const SbUsedTolerance *used = variant->tolerances; used < variant->tolerances + variant->tolerance_count;
         used++) {
        SbOutputPlace worst = sb_worst_place(variant, used->output);
        if (page->style.verbose)
            put_every_place(page, variant, used->output);
        else if (worst.output)
            put_place(page, variant, worst, full);
        else
            continue;
        sb_page_prose(page, INDENT, SB_INK_PLAIN, "%s", sb_tolerance_text(page->pool, variant, used, worst));
    }
}
