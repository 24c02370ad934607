#include "report/terminal_text.h"

#include <glib.h>

char *sb_terminal_safe(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *safe = g_string_new(NULL);
    for (const char *next = valid; *next; next = g_utf8_next_char(next)) {
        gunichar character = g_utf8_get_char(next);
        if (character == '\n' || character == '\t' || g_unichar_isprint(character))
            g_string_append_unichar(safe, character);
        else if (!g_str_has_prefix(next, "\r\n"))
            g_string_append_printf(safe, character < 0x100 ? "\\x%02x" : "\\u%04x", character);
    }
    return g_string_free(safe, false);
}
