/* How a variant's outputs varied, and how that stands to the tolerance. */
#include <inttypes.h>

#include "report/sections.h"
#include "report/summary.h"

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
    SbRow rows[1 + SB_METRIC_COUNT] = {0};
    size_t count = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
        rows[0].entries[i] = (SbEntry){headings[i], SB_INK_FAINT};
    for (int metric = 0; metric < SB_METRIC_COUNT; metric++) {
        const SbDistribution *d = distributions[metric];
        if (d->bin_count == 0)
            continue;
        SbEntry *entry = rows[count++].entries;
        (entry++)->text = names[metric];
        const double figures[] = {d->mean, d->deviation, d->median, d->p90, d->p99, d->max};
        for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
            (entry++)->text = sb_pool_printf(page->pool, "%.3g", figures[i]);
        entry->text = histogram_text(page->pool, d);
    }
    if (count > 1)
        sb_page_table(page, INDENT + 4, rows, count);
}

static const char *specials_text(SbPool *pool, uint64_t nans, uint64_t infinities, uint64_t zeros,
                                 const char *zeros_name)
{
    return sb_pool_printf(pool, "%" PRIu64 " NaN, %" PRIu64 " infinite, %" PRIu64 " %s", nans, infinities, zeros,
                          zeros_name);
}

static void put_errors(SbPage *page, const char *against, const SbOutputRecord *output, const SbErrors *errors)
{
    if (!errors || !errors->worst)
        return;
    const SbElement *worst = errors->worst;
    sb_page_prose(page, INDENT + 2, SB_INK_PLAIN,
                  "against %s: %" PRIu64 " of %" PRIu64 " values differ, %" PRIu64
                  " beyond the tolerance; worst %s[%" PRIu64 "] = %s in run %" PRIu64 ", not %s",
                  against, errors->differing, errors->compared, errors->outside, output->name, worst->index, worst->got,
                  worst->run, worst->want);
    if (errors->nans || errors->infinities || errors->zero_signs)
        sb_page_line(
            page, INDENT + 4, SB_INK_PLAIN, "among them: %s",
            specials_text(page->pool, errors->nans, errors->infinities, errors->zero_signs, "in the sign of zero"));
    put_distributions(page, errors);
}

static void put_varying(SbPage *page, const SbOutputRecord *output)
{
    const SbVarying *varying = output->varying;
    if (!varying || output->count == 1)
        return;
    g_autoptr(GString) map = g_string_new(NULL);
    for (size_t i = 0; i < varying->map_count; i++)
        g_string_append_c(map, shade(varying->map[i], MAX(varying->stretch, varying->map[i])));
    sb_page_line(page, INDENT + 2, SB_INK_PLAIN,
                 "%" PRIu64 " of %" PRIu64 " elements vary (%.3g%%), from [%" PRIu64 "] to [%" PRIu64 "]:\n  |%s|",
                 varying->count, output->count, 100.0 * (double)varying->count / (double)output->count, varying->first,
                 varying->last, map->str);
}

/* One output in one series of runs. */
typedef struct {
    const SbCellRecord *cell;
    const SbSeries *series;
    const SbOutputRecord *output;
} Place;

static void put_place(SbPage *page, Place place, bool full)
{
    const SbOutputRecord *output = place.output;
    const SbSpread *spread = &output->spread;
    uint64_t most_frequent = 0;
    for (size_t i = 0; i < spread->digest_count; i++)
        most_frequent = MAX(most_frequent, spread->digests[i].runs);
    const char *results =
        spread->distinct > 1
            ? sb_pool_printf(page->pool, "%" PRIu64 " distinct results, the commonest in %" PRIu64, spread->distinct,
                             most_frequent)
            : sb_pool_printf(page->pool, "digest %.12s in all", sb_digest_text(spread->digests[0].digest).text);
    if (full || spread->distinct > 1)
        sb_page_line(page, INDENT, SB_INK_PLAIN, "%s, block %s on %s: %s of %" PRIu64 " %sruns", output->name,
                     sb_block_text(page->pool, place.cell->block), place.cell->arch, results, place.series->runs,
                     place.series == &place.cell->disturbed ? "disturbed " : "");
    if (output->nans || output->infinities || (full && output->negative_zeros))
        sb_page_line(
            page, INDENT + (full ? 2 : 0), SB_INK_NOTICE, "%s holds %s", output->name,
            specials_text(page->pool, output->nans, output->infinities, output->negative_zeros, "negative zero"));
    if (!full)
        return;
    put_varying(page, output);
    put_errors(page, "the first run", output, output->between_runs);
    put_errors(page, "the reference", output, output->against_reference);
    put_errors(page, "the first cell", output, output->against_first_cell);
}

/* Larger for more trouble; 0 for none. */
static double trouble(const SbOutputRecord *output)
{
    const SbErrors *all[] = {output->between_runs, output->against_reference, output->against_first_cell};
    double outside = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        outside += all[i] ? (double)all[i]->outside : 0;
    bool differs = output->against_first_cell || output->neighbour_count || output->nans || output->infinities;
    return 4 * outside + (output->spread.distinct > 1 ? 3 - 1 / (double)output->spread.distinct : differs);
}

static void visit(SbPage *page, const SbCellRecord *cell, const SbSeries *series, size_t output, Place *worst)
{
    if (output >= series->output_count)
        return;
    Place place = {cell, series, &series->outputs[output]};
    if (page->style.verbose)
        put_place(page, place, true);
    else if (trouble(place.output) > (worst->output ? trouble(worst->output) : 0))
        *worst = place;
}

void sb_section_outputs(SbPage *page, const SbRecord *record, bool full)
{
    for (size_t output = 0; output < record->tolerance_count; output++) {
        Place worst = {0};
        for (const SbCellRecord *cell = record->cells; cell < record->cells + record->cell_count; cell++) {
            visit(page, cell, &cell->plain, output, &worst);
            visit(page, cell, &cell->disturbed, output, &worst);
        }
        if (worst.output)
            put_place(page, worst, full);
        else if (!page->style.verbose)
            continue;
        const SbToleranceRecord *used = &record->tolerances[output];
        SbExtremes extremes = sb_extremes(record, used->output, SB_AGAINST_EACH_OTHER | SB_AGAINST_REFERENCE);
        sb_page_prose(page, INDENT, SB_INK_PLAIN, "tolerance for %s%s: %s (%s); smallest that passes: %s", used->output,
                      used->any_order ? ", sorted" : "", sb_tolerance_text(page->pool, used->tolerance), used->basis,
                      sb_passing_tolerance_text(page->pool, extremes));
    }
}
