#include "report/page.h"

enum { PROSE_WIDTH = 116 };

static const char *const ink_codes[] = {
    [SB_INK_BOLD] = "1", [SB_INK_FAINT] = "2", [SB_INK_GOOD] = "32", [SB_INK_NOTICE] = "33", [SB_INK_BAD] = "1;31",
};

static size_t width_of(const char *text)
{
    size_t width = 0;
    for (const char *next = text; *next; next = g_utf8_next_char(next))
        width += g_unichar_iszerowidth(g_utf8_get_char(next)) ? 0 : 1 + g_unichar_iswide(g_utf8_get_char(next));
    return width;
}

static void put(SbPage *page, int indent, SbInk ink, const char *safe)
{
    if (page->style.colour && ink != SB_INK_PLAIN)
        g_string_append_printf(page->text, "%*s\033[%sm%s\033[0m", indent, "", ink_codes[ink], safe);
    else
        g_string_append_printf(page->text, "%*s%s", indent, "", safe);
}

static void wrap(char *text, ptrdiff_t width)
{
    char *line = text, *space = NULL;
    for (char *next = text; *next; next++) {
        if (*next == '\n')
            line = next + 1;
        else if (*next == ' ')
            space = next;
        if (next - line >= width && space && space > line) {
            *space = '\n';
            line = space + 1;
        }
    }
}

G_GNUC_PRINTF(5, 0)
static void put_lines(SbPage *page, int indent, SbInk ink, bool wrapped, const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments), *safe = sb_terminal_safe(text);
    if (wrapped)
        wrap(safe, PROSE_WIDTH - indent);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(safe), "\n", -1);
    for (char **line = lines; *line; line++) {
        put(page, **line ? indent : 0, ink, *line);
        g_string_append_c(page->text, '\n');
    }
}

void sb_page_line(SbPage *page, int indent, SbInk ink, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_lines(page, indent, ink, false, format, arguments);
    va_end(arguments);
}

void sb_page_prose(SbPage *page, int indent, SbInk ink, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_lines(page, indent, ink, true, format, arguments);
    va_end(arguments);
}

void sb_page_gap(SbPage *page)
{
    if (page->text->len > 0 && !g_str_has_suffix(page->text->str, "\n\n"))
        g_string_append_c(page->text, '\n');
}

static char *entry_text(const SbTableEntry *entry)
{
    return g_strdelimit(sb_terminal_safe(entry->text ? entry->text : ""), "\n\t", ' ');
}

static void put_row(SbPage *page, int indent, const SbTableRow *row, const size_t *widths)
{
    int pending = indent;
    for (int column = 0; column < (row->spans ? 1 : SB_MOST_COLUMNS); column++) {
        if (widths[column] == 0 && !row->spans)
            continue;
        g_autofree char *text = entry_text(&row->entries[column]);
        if (*text) {
            put(page, pending, row->entries[column].ink, text);
            pending = 0;
        }
        pending += (int)(widths[column] + 2 - width_of(text));
    }
    g_string_append_c(page->text, '\n');
}

void sb_page_table(SbPage *page, int indent, const SbTableRow *rows, size_t count)
{
    size_t widths[SB_MOST_COLUMNS] = {0};
    for (int column = 0; column < SB_MOST_COLUMNS; column++)
        for (size_t i = count; i-- > 0;) {
            g_autofree char *text = entry_text(&rows[i].entries[column]);
            if (!rows[i].spans && (i > 0 || widths[column] > 0))
                widths[column] = MAX(widths[column], width_of(text));
        }
    for (size_t i = 0; i < count; i++)
        put_row(page, indent, &rows[i], widths);
}
