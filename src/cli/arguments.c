#include <inttypes.h>
#include <stdio.h>

#include "commands.h"
#include "console.h"

char **sb_parse_arguments(char **arguments, SbUsage usage)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, false);
    gboolean help = false;
    g_auto(GStrv) operands = NULL;
    const GOptionEntry common[] = {
        {"help", 'h', 0, G_OPTION_ARG_NONE, &help, "show this", NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &operands, NULL, NULL},
        {0},
    };
    if (usage.options)
        g_option_context_add_main_entries(context, usage.options, NULL);
    g_option_context_add_main_entries(context, common, NULL);

    g_auto(GStrv) copy = g_strdupv(arguments);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse_strv(context, &copy, &error)) {
        sb_complain("%s; see `%s --help`", error->message, g_get_prgname());
        return NULL;
    }
    if (help) {
        /* GLib's own first lines have a character that not every locale can print. */
        g_autofree char *text = g_option_context_get_help(context, true, NULL);
        printf("Usage: %s [OPTION...] %s\n\n%s%sExamples:\n%s", g_get_prgname(), usage.operands, usage.summary,
               strstr(text, "\n\n"), usage.examples);
        exit(SB_EXIT_PASSED);
    }
    return operands ? g_steal_pointer(&operands) : g_new0(char *, 1);
}

GArray *sb_entries_new(void)
{
    return g_array_new(true, true, sizeof(GOptionEntry));
}

char **sb_parse_options(SbPool *pool, char **arguments, const GArray *entries, SbUsage usage)
{
    usage.options = (const GOptionEntry *)(void *)entries->data;
    char **operands = sb_parse_arguments(arguments, usage);
    for (const GOptionEntry *entry = usage.options; entry->long_name; entry++)
        if (entry->arg != SB_FLAG)
            sb_pool_own(pool, *(void **)entry->arg_data, entry->arg == SB_TEXT ? g_free : (GDestroyNotify)g_strfreev);
    return sb_pool_own(pool, operands, (GDestroyNotify)g_strfreev);
}

bool sb_parse_count(const char *option, const char *text, uint64_t most, uint64_t *value, GError **error)
{
    return !text || g_ascii_string_to_unsigned(text, 10, 0, most, value, NULL) ||
           sb_fail(error, SB_NOWHERE, "%s is \"%s\"; give a whole number from 0 to %" PRIu64, option, text, most);
}

bool sb_parse_duration(const char *option, const char *text, double *seconds, GError **error)
{
    enum { LONGEST = 366 * 24 * 3600 };
    if (!text)
        return true;
    char *unit;
    *seconds = g_ascii_strtod(text, &unit);
    *seconds *= *unit == 'h' ? 3600 : *unit == 'm' ? 60 : 1;
    return (*seconds > 0 && *seconds <= LONGEST && (!*unit || (strchr("smh", *unit) && !unit[1]))) ||
           sb_fail(error, SB_NOWHERE, "%s is \"%s\"; give a time such as 30, 30s, 5m or 8h", option, text);
}

static void free_pattern(void *pattern)
{
    regfree(pattern);
    g_free(pattern);
}

bool sb_parse_pattern(SbPool *pool, const char *option, const char *text, const regex_t **pattern, GError **error)
{
    enum { LONGEST = 1000 };
    if (!text)
        return true;
    if (strlen(text) > LONGEST)
        return sb_fail(error, SB_NOWHERE, "%s has a regular expression of more than %d bytes", option, LONGEST);
    g_autofree regex_t *compiled = g_new0(regex_t, 1);
    int failure = regcomp(compiled, text, REG_EXTENDED | REG_NOSUB);
    char why[128];
    if (failure && regerror(failure, compiled, why, sizeof why))
        return sb_fail(error, SB_NOWHERE, "%s is \"%s\", which is not a regular expression: %s", option, text, why);
    *pattern = sb_pool_own(pool, g_steal_pointer(&compiled), free_pattern);
    return true;
}
