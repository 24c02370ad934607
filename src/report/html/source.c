/* Listings of the user's source. A result holds only the lines that matter, so a listing has gaps. */
#include "report/html/parts.h"
#include "report/limits.h"

/* The lines from `start` on that are in the same file. */
static SbSourceLines lines_of_file(SbSourceLines lines, size_t start)
{
    SbSourceLines file = {&lines.items[start], 1};
    while (start + file.count < lines.count && strcmp(file.items[file.count].file, file.items->file) == 0)
        file.count++;
    return file;
}

static void put_file(SbMarkup *html, SbSourceLines file)
{
    sb_markup(html, "<div class=\"site\"><p><code>%s</code></p><table class=\"listing\">", file.items->file);
    for (const SbSourceLine *line = file.items; line < file.items + file.count; line++)
        if (line->line > 0)
            sb_markup(html, "<tr class=\"%s\"><th>%d<td>%s<td>%s", line->ran ? "" : "missed", line->line,
                      line->source ? line->source : "", line->ran ? "" : "never ran");
    sb_markup(html, "</table></div>");
}

void sb_html_listing(SbMarkup *html, SbSourceLines lines)
{
    for (size_t start = 0; start < lines.count;) {
        SbSourceLines file = lines_of_file(lines, start);
        put_file(html, file);
        start += file.count;
    }
}

void sb_html_coverage(SbMarkup *html, const SbVariantResult *variant)
{
    enum { MOST_LINES_UNFOLDED = 30 };
    if (!sb_missed_lines_text(html->pool, variant))
        return;
    SbSourceLines lines = {variant->coverage.lines, variant->coverage.line_count};
    sb_markup(html,
              "<details%s><summary>The lines that access memory or synchronise, in files where some never ran"
              "</summary>",
              lines.count <= MOST_LINES_UNFOLDED ? " open" : "");
    for (size_t start = 0; start < lines.count;) {
        SbSourceLines file = lines_of_file(lines, start);
        if (sb_coverage_missed(&(SbVariantCoverage){.lines = file.items, .line_count = file.count}) > 0)
            put_file(html, file);
        start += file.count;
    }
    sb_markup(html, "</details>\n");
}
