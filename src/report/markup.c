#include "report/markup.h"

#include "report/terminal_text.h"

void sb_markup(SbMarkup *markup, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(markup->text, text);
}

char *sb_markup_finish(SbMarkup *markup)
{
    g_autofree char *text = g_string_free(g_steal_pointer(&markup->text), false), *safe = sb_terminal_safe(text);
    /* GLib writes a control character as a reference, which XML 1.0 does not allow. */
    g_autoptr(GRegex) reference = g_regex_new("&#x([0-9a-f]+);", G_REGEX_RAW, 0, NULL);
    return g_regex_replace(reference, safe, -1, 0, "\\\\x\\1", 0, NULL);
}
