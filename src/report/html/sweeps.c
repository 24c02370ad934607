/* How an output's error changes along each swept param, while everything else stays as it is. */
#include "model/direction.h"
#include "report/html/parts.h"

enum { WIDTH = 520, HEIGHT = 132, LEFT = 52, TOP = 8, BASE = 100, MOST_LABELS = 9, MOST_MARKED = 96 };
/* The share of the height that lies between no error and the least one, since a logarithmic scale has no zero. */
static const double ZERO_GAP = 0.2;

typedef struct {
    double value, error;
    bool is_outside, varies, has_new_bits;
} Point;

typedef struct {
    Point *points;
    size_t count;
    const SbCellResult *first;
    bool has_reference;
    double least, most; /* the powers of ten at the ends of the scale */
} Plot;

static uint32_t chosen_cell(const SbVariantResult *variant, const char *output, const char *param)
{
    for (const SbFinding *finding = variant->findings.items;
         finding < variant->findings.items + variant->findings.count; finding++)
        if (g_strcmp0(finding->param, param) == 0 && g_strcmp0(finding->subject, output) == 0)
            return finding->cell;
    uint32_t first = 0;
    while (first + 1 < variant->cell_count && sb_leading_series(&variant->cells[first])->runs == 0)
        first++;
    return first;
}

static void add_point(SbPool *pool, Plot *plot, double value, const SbOutputResult *output,
                      const SbOutputResult *before)
{
    const SbErrors *errors = output->against_reference ? output->against_reference : output->against_first_cell;
    Point *point = SB_APPEND(pool, plot->points, plot->count);
    *point = (Point){value, errors ? errors->absolute.max : 0, errors && errors->outside,
                     .varies = output->spread.distinct > 1};
    point->has_new_bits = before && before->spread.distinct == 1 && !point->varies &&
                          !sb_digest_equal(before->spread.digests[0].digest, output->spread.digests[0].digest);
    plot->has_reference |= output->against_reference != NULL;
    if (point->error > 0) {
        plot->least = fmin(plot->least, floor(log10(point->error)));
        plot->most = fmax(plot->most, floor(log10(point->error)) + 1);
    }
}

/* Through the cell of the finding, if there is one. */
static Plot gather(SbPool *pool, const SbVariantResult *variant, const char *name, SbDirection direction)
{
    const SbAlignment *alignments =
        sb_align_cells(pool, sb_variant_coordinates(pool, variant), variant->cell_count, direction);
    uint32_t first = alignments[chosen_cell(variant, name, direction.param)].first;
    Plot plot = {.first = &variant->cells[first], .least = INFINITY, .most = -INFINITY};
    const SbOutputResult *before = NULL;
    for (uint32_t i = first; i < variant->cell_count; i++) {
        const SbCellResult *cell = &variant->cells[i];
        const SbOutputResult *output =
            alignments[i].first == first ? sb_output_named(sb_leading_series(cell), name) : NULL;
        if (output) {
            add_point(pool, &plot, sb_sweep_find(cell->sweep, direction.param)->value, output, before);
            before = output;
        }
    }
    return plot;
}

static double x_of(const Plot *plot, double position)
{
    return LEFT + (WIDTH - LEFT) * (position + 0.5) / (double)plot->count;
}

/* An error that is outside the tolerance and has no size is a NaN or an infinity. */
static double y_of(const Plot *plot, const Point *point)
{
    if (point->error <= 0)
        return point->is_outside ? TOP : BASE;
    double share = (log10(point->error) - plot->least) / (plot->most - plot->least);
    return BASE - (BASE - TOP) * (ZERO_GAP + (1 - ZERO_GAP) * share);
}

static void put_level(SbMarkup *html, double y, const char *label)
{
    sb_markup(html, "<path class=\"level\" d=\"M%d %.1fH%d\"/><text class=\"end\" x=\"%d\" y=\"%.1f\">%s</text>", LEFT,
              y, WIDTH, LEFT - 6, y + 4, label);
}

static void put_axes(SbMarkup *html, const Plot *plot, const char *param)
{
    put_level(html, BASE, "0");
    const double ends[] = {plot->least, plot->most};
    for (size_t i = 0; plot->most > plot->least && i < G_N_ELEMENTS(ends); i++)
        put_level(html, y_of(plot, &(Point){.error = pow(10, ends[i])}), sb_pool_printf(html->pool, "1e%.0f", ends[i]));
    size_t stride = (plot->count + MOST_LABELS - 1) / MOST_LABELS;
    for (size_t i = stride / 2; i < plot->count; i += stride)
        sb_markup(html, "<text x=\"%.1f\" y=\"%d\">%s</text>", x_of(plot, (double)i), BASE + 17,
                  sb_swept_value_text(html->pool, plot->points[i].value));
    sb_markup(html, "<text x=\"%d\" y=\"%d\">%s</text>", (LEFT + WIDTH) / 2, HEIGHT - 2, param);
}

static void put_points(SbMarkup *html, const Plot *plot, const char *param)
{
    sb_markup(html, "<path class=\"steps\" d=\"");
    for (size_t i = 0; i < plot->count; i++)
        if (plot->points[i].has_new_bits)
            sb_markup(html, "M%.1f %dV%d", x_of(plot, (double)i - 0.5), plot->count > MOST_MARKED ? BASE - 6 : TOP,
                      BASE);
    sb_markup(html, "\"/><path class=\"trend\" d=\"");
    for (size_t i = 0; i < plot->count; i++)
        sb_markup(html, "%c%.1f %.1f", i ? 'L' : 'M', x_of(plot, (double)i), y_of(plot, &plot->points[i]));
    sb_markup(html, "\"/>");
    for (size_t i = 0; plot->count <= MOST_MARKED && i < plot->count; i++) {
        const Point *point = &plot->points[i];
        sb_markup(html, "<circle class=\"%s%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"%d\"><title>%s=%s: %.2g</title></circle>",
                  point->is_outside ? "beyond" : "", point->varies ? " noisy" : "", x_of(plot, (double)i),
                  y_of(plot, point), point->is_outside ? 5 : 3, param, sb_swept_value_text(html->pool, point->value),
                  point->error);
    }
}

static bool is_flat(const Plot *plot)
{
    for (const Point *point = plot->points; point < plot->points + plot->count; point++)
        if (point->error > 0 || point->is_outside || point->has_new_bits)
            return false;
    return true;
}

static void put_caption(SbMarkup *html, const Plot *plot)
{
    bool changes = false, outside = false, varies = false;
    for (const Point *point = plot->points; point < plot->points + plot->count; point++) {
        changes |= point->has_new_bits;
        outside |= point->is_outside;
        varies |= point->varies;
    }
    sb_markup(html, "<figcaption>%s%s%s</figcaption>",
              changes  ? "The bits change at each dashed line."
              : varies ? ""
                       : "The bits are the same at every value.",
              outside ? " A large point is beyond the tolerance." : "",
              varies ? " At a hollow point the runs differ from each other." : "");
}

void sb_html_sweeps(SbMarkup *html, const SbVariantResult *variant, const char *output)
{
    SbDirections directions = sb_directions(sb_variant_sweep(variant));
    for (const SbDirection *direction = directions.items; direction < directions.items + directions.count;
         direction++) {
        Plot plot = direction->param ? gather(html->pool, variant, output, *direction) : (Plot){0};
        if (plot.count < 2 || is_flat(&plot))
            continue;
        sb_markup(html,
                  "<div class=\"chart\"><p><b>Along %s:</b> the largest absolute error against %s, starting at %s</p>"
                  "<figure class=\"sweep\"><svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"error along %s\">",
                  direction->param, plot.has_reference ? "the reference" : "the first cell",
                  sb_cell_text(html->pool, plot.first, variant->device_count > 0), WIDTH, HEIGHT, direction->param);
        put_axes(html, &plot, direction->param);
        put_points(html, &plot, direction->param);
        sb_markup(html, "</svg>");
        put_caption(html, &plot);
        sb_markup(html, "</figure></div>");
    }
}
