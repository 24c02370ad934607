#include "console.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "report/terminal.h"

static bool is_terminal(int fd)
{
    return isatty(fd) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static const char *line_eraser(void)
{
    return is_terminal(STDERR_FILENO) ? "\r\033[K" : "";
}

G_GNUC_PRINTF(1, 0) static char *safe_text(const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    return sb_terminal_safe(text);
}

void sb_complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = safe_text(format, arguments);
    va_end(arguments);
    fprintf(stderr, "%ssamebits: %s\n", line_eraser(), text);
}

void sb_progress(const char *format, ...)
{
    struct winsize window;
    if (!is_terminal(STDERR_FILENO) || ioctl(STDERR_FILENO, TIOCGWINSZ, &window) != 0)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdelimit(safe_text(format, arguments), "\n\t", ' ');
    va_end(arguments);
    /* A line that wrapped could not be erased. */
    fprintf(stderr, "%s%.*s", line_eraser(), (window.ws_col ? window.ws_col : 80) - 1, text);
}

const SbListener sb_console = {.message = sb_complain, .progress = sb_progress};

void sb_progress_clear(void)
{
    fputs(line_eraser(), stderr);
}

bool sb_wants_colour(FILE *stream)
{
    const char *refusal = g_getenv("NO_COLOR");
    return is_terminal(fileno(stream)) && !(refusal && *refusal);
}
