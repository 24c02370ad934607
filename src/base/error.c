#include "base/error.h"

G_DEFINE_QUARK(samebits, sb_error)

void sb_error_set(GError **error, SbLocation at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!at.file)
        g_set_error_literal(error, SB_ERROR, 0, message);
    else if (at.line > 0)
        g_set_error(error, SB_ERROR, 0, "%s:%d: %s", at.file, at.line, message);
    else
        g_set_error(error, SB_ERROR, 0, "%s: %s", at.file, message);
}
