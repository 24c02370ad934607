/* The streams around a race. Each step has a row of its own, with its label beside the lanes, so that no label can
 * collide with another and no arrow passes through a step. */
#include "report/html/parts.h"

/* In pixels. */
enum { ROW = 24, LANE = 56, MARGIN = 14, RADIUS = 5, CHARACTER = 8, RACE_GUTTER = 38 };
enum { LONGEST_LABEL = 96 };

typedef struct {
    int x, y;
} Point;

typedef struct {
    const char **lanes;
    size_t lane_count;
    Point *steps;
    int label_x, width, height;
} Layout;

/* The end of a label names its line, so the middle gives way. */
static const char *shortened(SbPool *pool, const char *text)
{
    const char *valid = sb_pool_own(pool, g_utf8_make_valid(text, -1), g_free);
    long length = g_utf8_strlen(valid, -1);
    if (length <= LONGEST_LABEL)
        return text;
    return sb_pool_printf(pool, "%.*s…%s", (int)(g_utf8_offset_to_pointer(valid, LONGEST_LABEL / 2) - valid), valid,
                          g_utf8_offset_to_pointer(valid, length - LONGEST_LABEL / 2 + 1));
}

static int text_width(const char *text)
{
    return CHARACTER * (int)MIN(strlen(text), LONGEST_LABEL);
}

static Point point_at(size_t lane, size_t row)
{
    return (Point){MARGIN + LANE * (int)lane, ROW / 2 + ROW * (int)row};
}

static size_t lane_of(const Layout *layout, const char *stream)
{
    size_t lane = 0;
    while (lane < layout->lane_count && strcmp(layout->lanes[lane], stream) != 0)
        lane++;
    return lane;
}

static Layout lay_out(SbPool *pool, const SbFinding *finding)
{
    static const char MARK[] = "unordered: ";
    Layout layout = {.steps = SB_NEW(pool, Point, finding->step_count)};
    for (size_t i = 0; i < finding->step_count; i++)
        if (lane_of(&layout, finding->steps[i].stream) == layout.lane_count)
            *SB_APPEND(pool, layout.lanes, layout.lane_count) = finding->steps[i].stream;
    layout.label_x = point_at(layout.lane_count, 0).x - MARGIN;
    for (size_t i = 0; i < finding->step_count; i++) {
        const SbStreamStep *step = &finding->steps[i];
        layout.steps[i] = point_at(lane_of(&layout, step->stream), layout.lane_count + i);
        int widest = MAX(text_width(step->label) + (step->races ? text_width(MARK) : 0), text_width(step->stream));
        layout.width = MAX(layout.width, layout.label_x + widest);
    }
    layout.height = ROW * (int)(layout.lane_count + finding->step_count);
    return layout;
}

/* The names stand in a staircase, so that each can be as long as it likes. */
static void put_lanes(SbMarkup *html, const Layout *layout)
{
    for (size_t i = 0; i < layout->lane_count; i++) {
        Point top = point_at(i, i);
        sb_markup(html,
                  "<path class=\"lane\" d=\"M%d %dh-8V%d\"/><text class=\"name\" x=\"%d\" y=\"%d\"><title>%s</title>%s"
                  "</text>",
                  top.x + 8, top.y, layout->height, top.x + 12, top.y, layout->lanes[i],
                  shortened(html->pool, layout->lanes[i]));
    }
}

/* Along the first step's row, down between the lanes at `gutter` from the second, and along its row. Returns the
 * direction in which it arrives. */
static int put_route(SbMarkup *html, const char *class, Point from, Point to, int gutter)
{
    int direction = to.x < from.x || to.x == MARGIN ? -1 : 1;
    sb_markup(html, "<path class=\"%s\" d=\"M%d %dH%dV%dH%d\"/>", class, from.x, from.y, to.x - direction * gutter,
              to.y, to.x - direction * RADIUS);
    return direction;
}

static void put_waits(SbMarkup *html, const SbFinding *finding, const Layout *layout)
{
    int drawn = 0;
    for (size_t i = 0; i < finding->step_count; i++)
        for (size_t k = 0; k < finding->steps[i].follows_count; k++) {
            Point to = layout->steps[i];
            int direction =
                put_route(html, "wait", layout->steps[finding->steps[i].follows[k]], to, 18 + 6 * (drawn++ % 3));
            sb_markup(html, "<path class=\"head\" d=\"M%d %dl%d -4v8z\"/>", to.x - direction * RADIUS, to.y,
                      -direction * 8);
        }
}

static void put_race(SbMarkup *html, const SbFinding *finding, const Layout *layout)
{
    const Point *first = NULL;
    for (size_t i = 0; i < finding->step_count; i++) {
        if (!finding->steps[i].races)
            continue;
        if (first)
            put_route(html, "race", *first, layout->steps[i], RACE_GUTTER);
        first = &layout->steps[i];
    }
}

static void put_step(SbMarkup *html, const SbStreamStep *step, Point at, int label_x)
{
    sb_markup(html, "<g class=\"%s\"><title>%s, in %s</title>", step->races ? "races" : "step", step->label,
              step->stream);
    if (step->races)
        sb_markup(html, "<path d=\"M%d %dl8 8-8 8-8-8z\"/>", at.x, at.y - 8);
    else
        sb_markup(html, "<circle cx=\"%d\" cy=\"%d\" r=\"%d\"/>", at.x, at.y, RADIUS);
    sb_markup(html, "<text x=\"%d\" y=\"%d\">%s%s</text></g>", label_x, at.y, step->races ? "unordered: " : "",
              shortened(html->pool, step->label));
}

void sb_html_timeline(SbMarkup *html, const SbFinding *finding)
{
    if (finding->step_count == 0)
        return;
    Layout layout = lay_out(html->pool, finding);
    sb_markup(html,
              "<figure class=\"timeline\"><div><svg role=\"img\" aria-label=\"The streams around the race\" "
              "style=\"min-width:%dpx;height:%dpx\">",
              layout.width, layout.height);
    for (size_t i = 0; i < finding->step_count; i++)
        if (finding->steps[i].races)
            sb_markup(html, "<rect y=\"%d\" width=\"100%%\" height=\"%d\" rx=\"4\"/>", layout.steps[i].y - ROW / 2 + 1,
                      ROW - 2);
    put_lanes(html, &layout);
    put_waits(html, finding, &layout);
    put_race(html, finding, &layout);
    for (size_t i = 0; i < finding->step_count; i++)
        put_step(html, &finding->steps[i], layout.steps[i], layout.label_x);
    sb_markup(html, "</svg></div><figcaption>The host's calls, from the top down. An arrow leads to a step from one "
                    "that it waits for. Nothing orders the two that the dashed line joins.</figcaption></figure>");
}
