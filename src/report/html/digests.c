/* Where the bits were the same: across the matrix, and across nights. Each digest gets a letter and a colour. */
#include <inttypes.h>

#include "report/html/parts.h"

enum { COLOUR_COUNT = 8, MOST_ROWS = 128 };

/* Distinct texts, in the order in which they were first seen. */
typedef struct {
    const char **items;
    size_t count;
} Names;

/* The count if it is not among them. */
static size_t find(const Names *names, const char *name)
{
    size_t index = 0;
    while (index < names->count && g_strcmp0(names->items[index], name) != 0)
        index++;
    return index;
}

static size_t index_of(SbPool *pool, Names *names, const char *name)
{
    size_t index = find(names, name);
    if (index == names->count)
        *SB_APPEND(pool, names->items, names->count) = sb_pool_strdup(pool, name);
    return index;
}

/* A to Z, then A2 to Z2, and so on. */
static void put_digest(SbMarkup *html, Names *digests, SbDigest digest)
{
    SbDigestText text = sb_digest_text(digest);
    size_t index = index_of(html->pool, digests, text.text);
    sb_markup(html, "<div class=\"cell d%zu\" title=\"%s\"><b>%c%.0zu</b><code>%.6s</code></div>", index % COLOUR_COUNT,
              text.text, (int)('A' + index % 26), index < 26 ? 0 : index / 26 + 1, text.text);
}

static void put_cell(SbMarkup *html, Names *digests, const SbCellResult *cell)
{
    const SbSeries *series = sb_leading_series(cell);
    const SbSpread *spread = &series->spread;
    if (cell->skipped || series->runs == 0)
        sb_markup(html, "<div class=\"cell empty\">%s</div>", cell->skipped ? "skipped" : "no runs");
    else if (spread->distinct == 1 && spread->digest_count > 0)
        put_digest(html, digests, spread->digests[0].digest);
    else
        sb_markup(html, "<div class=\"cell varies\"><b>%" PRIu64 "</b>in %" PRIu64 " runs</div>", spread->distinct,
                  series->runs);
    if (series != &cell->disturbed && spread->distinct == 1 && cell->disturbed.spread.distinct > 1)
        sb_markup(html, "<div class=\"cell varies\"><b>%" PRIu64 "</b>disturbed</div>",
                  cell->disturbed.spread.distinct);
}

static void put_grid_legend(SbMarkup *html, const SbVariantResult *variant)
{
    uint64_t plain = 0, disturbed = 0;
    bool varies = false;
    for (const SbCellResult *cell = variant->cells; cell < variant->cells + variant->cell_count; cell++) {
        plain += cell->plain.runs;
        disturbed += cell->disturbed.runs;
        varies |= cell->plain.spread.distinct > 1 || cell->disturbed.spread.distinct > 1;
    }
    sb_markup(html, "<p class=\"legend\">%" PRIu64 " runs", plain);
    if (disturbed > 0)
        sb_markup(html, " and %" PRIu64 " disturbed ones", disturbed);
    sb_markup(html, ". %s</p>", varies ? "A hatched cell counts its distinct results." : "One letter, the same bits.");
}

/* The cell's values on the axes of one kind, a line for each. */
static const char *values_text(SbPool *pool, const SbCellResult *cell, SbAxisKind kind)
{
    SbCoordinates at = sb_cell_result_coordinates(cell);
    const char *text = NULL;
    for (const SbAxis *axis = sb_axes; axis < sb_axes + sb_axis_count; axis++)
        if (axis->kind == kind && axis->value(pool, &at))
            text = text ? sb_pool_printf(pool, "%s\n%s", text, axis->value(pool, &at)) : axis->value(pool, &at);
    return text ? text : "";
}

static const char *column_name(SbPool *pool, const SbVariantResult *variant, const SbCellResult *cell)
{
    const char *target = values_text(pool, cell, SB_AXIS_TARGET);
    return variant->device_count > 0 ? sb_pool_printf(pool, "%s\n%s", values_text(pool, cell, SB_AXIS_DEVICE), target)
                                     : target;
}

static const char *grid_heading(const SbVariantResult *variant)
{
    bool is_swept = sb_variant_sweep(variant).count > 0;
    if (!sb_variant_has_code(variant))
        return is_swept ? "Bits by swept values" : "Bits";
    return is_swept ? "Bits by block size, swept values and architecture" : "Bits by block size and architecture";
}

void sb_html_grid(SbMarkup *html, const SbVariantResult *variant)
{
    bool ran = false;
    for (size_t i = 0; i < variant->cell_count; i++)
        ran |= sb_leading_series(&variant->cells[i])->runs > 0;
    if (!ran)
        return;
    SbPool *pool = html->pool;
    Names blocks = {0}, targets = {0}, digests = {0};
    size_t *rows = SB_NEW(pool, size_t, variant->cell_count), *columns = SB_NEW(pool, size_t, variant->cell_count);
    size_t left_out = 0;
    for (size_t i = 0; i < variant->cell_count; i++) {
        const char *work = values_text(pool, &variant->cells[i], SB_AXIS_WORK);
        rows[i] = blocks.count < MOST_ROWS ? index_of(pool, &blocks, work) : find(&blocks, work);
        columns[i] = index_of(pool, &targets, column_name(pool, variant, &variant->cells[i]));
        left_out += rows[i] == MOST_ROWS;
    }
    sb_markup(html, "<div class=\"matrix\"><h4>%s</h4><table class=\"grid\"><tr><td>", grid_heading(variant));
    for (size_t column = 0; column < targets.count; column++)
        sb_markup(html, "<th scope=\"col\">%s", targets.items[column]);
    for (size_t row = 0; row < blocks.count; row++) {
        sb_markup(html, "<tr><th scope=\"row\">%s", blocks.items[row]);
        for (size_t column = 0; column < targets.count; column++) {
            sb_markup(html, "<td>");
            for (size_t i = 0; i < variant->cell_count; i++)
                if (rows[i] == row && columns[i] == column)
                    put_cell(html, &digests, &variant->cells[i]);
        }
    }
    sb_markup(html, "</table>");
    if (left_out > 0)
        sb_markup(html, "<p class=\"legend\">The JSON result has %zu more cells.</p>", left_out);
    put_grid_legend(html, variant);
    sb_markup(html, "</div>");
}

/* Each launch has inputs of its own, so their digests are not compared. */
void sb_html_launches(SbMarkup *html, const SbVariantResult *variant)
{
    if (variant->cell_count == 0)
        return;
    bool checked = variant->kernel.is_checked;
    sb_markup(html, "<div class=\"launches\"><h4>%s launches</h4><table><thead><tr><th>launch<th>%s<th>results<tbody>",
              checked ? "Repeated" : "Replayed", checked ? "" : "NVTX range");
    for (const SbCellResult *cell = variant->cells; cell < variant->cells + variant->cell_count; cell++) {
        const SbSeries *series = &cell->plain;
        sb_markup(html, "<tr><td>%s<td>%s<td class=\"%s\">", sb_cell_text(html->pool, cell, variant->device_count > 0),
                  cell->launch->range ? cell->launch->range : "", series->spread.distinct == 1 ? "same" : "close");
        if (cell->skipped)
            sb_markup(html, "%s", cell->skipped);
        else
            sb_markup(html, "%" PRIu64 " in %" PRIu64 " runs", series->spread.distinct, series->runs);
    }
    sb_markup(html, "</table></div>");
}

static void put_nights(SbMarkup *html, Names *digests, const SbVariantResult *variant, const SbNight *night,
                       const SbNight *last, size_t count)
{
    sb_markup(html, "<tr><th>%s", night->when);
    if (count > 1)
        sb_markup(html, "<br><small>%zu nights, to %s</small>", count, last->when);
    sb_markup(html, "<td>%s<td>", night->device);
    sb_html_outcome(html, night->verdict, night->passed);
    sb_markup(html, "<td>");
    sb_html_badge(html, night->verdict);
    sb_markup(html, "<td>");
    if (sb_digest_equal(night->bits, (SbDigest){0}))
        sb_markup(html, "<div class=\"cell empty\">none</div>");
    else
        put_digest(html, digests, night->bits);
    sb_markup(html, "<td>");
    if (night->changed)
        sb_markup(html, "<b class=\"%s\">%s%s</b>", night->regressed ? "far" : "close",
                  night == sb_first_change(variant) ? "first change" : "change",
                  night->regressed ? ", a regression" : "");
    for (size_t i = 0; i < night->change_count; i++)
        sb_markup(html, "<p>%s</p>", night->changes[i]);
}

/* Device by device. A night in which nothing changed shares the row of the one before. */
void sb_html_history(SbMarkup *html, const SbVariantResult *variant)
{
    if (variant->night_count == 0)
        return;
    Names devices = {0}, digests = {0};
    const SbNight *end = variant->history + variant->night_count;
    for (const SbNight *night = variant->history; night < end; night++)
        index_of(html->pool, &devices, night->device);
    sb_markup(html, "<h4>History</h4><table class=\"history\"><thead><tr><th>night<th>device<th>result<th>verdict"
                    "<th>stable bits<th>what changed<tbody>");
    for (size_t device = 0; device < devices.count; device++) {
        const SbNight *first = NULL, *last = NULL;
        size_t count = 0;
        for (const SbNight *night = variant->history; night < end; night++) {
            if (g_strcmp0(night->device, devices.items[device]) != 0)
                continue;
            if (first && (night->changed || night->change_count > 0)) {
                put_nights(html, &digests, variant, first, last, count);
                count = 0;
            }
            first = count++ ? first : night;
            last = night;
        }
        if (first)
            put_nights(html, &digests, variant, first, last, count);
    }
    sb_markup(html, "</table>\n");
}
