/* By how much each output differed, and where, in the cell where it differed most. */
#include <inttypes.h>

#include "report/html/parts.h"

enum { FEWEST_COLUMNS = 16, MOST_COLUMNS = 40, HEIGHT = 100, LEAST_HEIGHT = 4 };

/* One path for all the columns keeps a page of many charts small. A column that is not empty is never too low to see.
 */
static void put_columns(SbMarkup *html, const uint64_t *counts, size_t count, uint64_t most, const char *label)
{
    sb_markup(html,
              "<svg viewBox=\"0 0 %zu %d\" preserveAspectRatio=\"none\" role=\"img\" aria-label=\"%s\"><path d=\"",
              10 * count, HEIGHT, label);
    for (size_t i = 0; i < count; i++)
        if (counts[i] > 0)
            sb_markup(html, "M%zu %dv-%.0fh9V%dz", 10 * i, HEIGHT,
                      fmax(LEAST_HEIGHT, HEIGHT * (double)counts[i] / (double)MAX(most, counts[i])), HEIGHT);
    sb_markup(html, "\"/></svg>");
}

static const char *figure_text(SbPool *pool, double value)
{
    return value >= 10 && value < 1e5 ? sb_pool_printf(pool, "%.0f", value) : sb_pool_printf(pool, "%.2g", value);
}

static void put_histogram(SbMarkup *html, const char *name, const SbDistribution *distribution)
{
    if (distribution->bin_count == 0)
        return;
    size_t per_column = (distribution->bin_count + MOST_COLUMNS - 1) / MOST_COLUMNS;
    size_t count = MAX(FEWEST_COLUMNS, (distribution->bin_count + per_column - 1) / per_column);
    uint64_t columns[MOST_COLUMNS] = {0}, most = 0;
    for (size_t i = 0; i < distribution->bin_count; i++) {
        columns[i / per_column] += distribution->bins[i];
        most = MAX(most, columns[i / per_column]);
    }
    SbPool *pool = html->pool;
    int first = (int)MIN(distribution->first_bin, SB_BIN_COUNT);
    sb_markup(html, "<figure>");
    put_columns(html, columns, count, most, sb_pool_printf(pool, "histogram of the %s error", name));
    sb_markup(html,
              "<p class=\"axis\"><span>%s</span><b>%s <small>(log)</small></b><span>%s</span></p>"
              "<figcaption>median %s &middot; p99&nbsp;%s &middot; max&nbsp;%s</figcaption></figure>",
              figure_text(pool, sb_bin_edge(first)), name,
              figure_text(pool, sb_bin_edge(first + (int)(count * per_column))),
              figure_text(pool, distribution->median), figure_text(pool, distribution->p99),
              figure_text(pool, distribution->max));
}

static void put_errors(SbMarkup *html, const char *against, const SbOutputResult *output, const SbErrors *errors)
{
    if (!errors || !errors->worst)
        return;
    const char *specials = sb_special_errors_text(html->pool, errors);
    sb_markup(html, "<div class=\"chart%s\"><p><b>Against %s:</b> %s%s%s</p>", errors->outside ? " outside" : "",
              against, sb_errors_text(html->pool, output, errors), specials ? "; among them: " : "",
              specials ? specials : "");
    if (errors->absolute.bin_count == 1 && errors->relative.bin_count <= 1) {
        /* A histogram of one column would say less than its figure. */
        sb_markup(html, "<p class=\"faint\">at most %s, or %s ulp</p></div>",
                  figure_text(html->pool, errors->absolute.max), figure_text(html->pool, errors->ulp.max));
        return;
    }
    sb_markup(html, "<div class=\"histograms\">");
    put_histogram(html, "absolute", &errors->absolute);
    put_histogram(html, "relative", &errors->relative);
    put_histogram(html, "ulp", &errors->ulp);
    sb_markup(html, "</div></div>");
}

static void put_map(SbMarkup *html, const SbOutputResult *output)
{
    const SbVarying *varying = output->varying;
    if (!varying || output->count < 2)
        return;
    sb_markup(html, "<div class=\"chart\"><p><b>Where:</b> %s</p><figure class=\"map\">",
              sb_varying_text(html->pool, output));
    put_columns(html, varying->map, varying->map_count, varying->stretch, "share of the elements that vary");
    sb_markup(html,
              "<p class=\"axis\"><span>[%" PRIu64 "]</span><b>share that varies, by index</b><span>[%" PRIu64
              "]</span></p></figure></div>",
              output->offset, output->offset + output->count - 1);
}

static void put_neighbour(SbMarkup *html, const SbVariantResult *variant, const SbOutputResult *output)
{
    const SbNeighbour *furthest = NULL;
    for (size_t i = 0; i < output->neighbour_count; i++)
        if (output->neighbours[i].cell < variant->cell_count &&
            (!furthest || output->neighbours[i].errors.absolute.max > furthest->errors.absolute.max))
            furthest = &output->neighbours[i];
    /* Between cells whose own runs vary, a difference within the tolerance is only more of that noise. */
    if (!furthest || (output->spread.distinct > 1 && furthest->errors.outside == 0))
        return;
    const SbCellResult *cell = &variant->cells[furthest->cell];
    put_errors(html, sb_cell_text(html->pool, cell, variant->device_count > 0), output, &furthest->errors);
}

static void put_place(SbMarkup *html, const SbVariantResult *variant, SbOutputPlace place)
{
    const SbOutputResult *output = place.output;
    sb_markup(html, "<p>%s</p>", sb_place_text(html->pool, variant, place));
    if (output->nans || output->infinities || output->negative_zeros)
        sb_markup(html, "<p class=\"close\">%s</p>", sb_special_values_text(html->pool, output));
    put_map(html, output);
    put_errors(html, "the first run", output, output->between_runs);
    put_neighbour(html, variant, output);
    if (output->spread.distinct > 1 || output->neighbour_count == 0)
        put_errors(html, "the first cell", output, output->against_first_cell);
    put_errors(html, "the reference", output, output->against_reference);
}

/* Its bits are the same everywhere, but may not be the reference's. */
static SbOutputPlace first_place(const SbVariantResult *variant, const char *name)
{
    for (size_t i = 0; i < variant->cell_count; i++) {
        const SbSeries *series = sb_leading_series(&variant->cells[i]);
        const SbOutputResult *output = sb_output_named(series, name);
        if (output)
            return (SbOutputPlace){&variant->cells[i], series, output};
    }
    return (SbOutputPlace){0};
}

void sb_html_outputs(SbMarkup *html, const SbVariantResult *variant)
{
    sb_markup(html, "<div class=\"outputs\">");
    for (size_t i = 0; i < variant->tolerance_count; i++) {
        SbOutputPlace place = sb_worst_place(variant, variant->tolerances[i].output);
        place = place.output ? place : first_place(variant, variant->tolerances[i].output);
        if (!place.output)
            continue;
        sb_markup(html, "<h4>Output <code>%s: %s[%" PRIu64 "]</code></h4>", place.output->name,
                  sb_type_info(place.output->type)->name, place.output->count);
        sb_html_sweeps(html, variant, place.output->name);
        put_place(html, variant, place);
        sb_markup(html, "<p class=\"legend\">%s</p>",
                  sb_tolerance_text(html->pool, variant, &variant->tolerances[i], place));
    }
    sb_markup(html, "</div>");
}
