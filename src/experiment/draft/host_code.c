#include "experiment/draft/host_code.h"

#include "experiment/spec/files.h"

/* Text further from a launch than this is not read for it, which keeps the time linear in the size of the file. */
enum { LONGEST_HEAD = 256, LONGEST_LIST = 4096, LONGEST_FUNCTION = 32768, MOST_LAUNCHES = 1000 };

/* Comments and strings become spaces, and continued lines lose their backslash, so that lines keep their numbers. */
static char *without_comments(const char *source)
{
    char *text = g_strdup(source);
    g_autoptr(GRegex) regex =
        g_regex_new("//.*|(?s:/\\*.*?\\*/)|'\"'|\"(?:[^\"\\\\\\n]|\\\\.)*+\"|\\r", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, source, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        int start, end;
        for (g_match_info_fetch_pos(match, 0, &start, &end); start < end; start++)
            text[start] = text[start] == '\n' ? '\n' : ' ';
    }
    return text;
}

char **sb_host_split(SbPool *pool, const char *text, const char **end)
{
    GPtrArray *items = g_ptr_array_new();
    const char *start = text, *c = text;
    for (int depth = 0;; c++) {
        bool is_last = !*c || *c == ';' || c - text == LONGEST_LIST || (depth == 0 && strchr(")]}", *c));
        if (is_last || (*c == ',' && depth == 0)) {
            g_ptr_array_add(items, g_strstrip(g_strdelimit(g_strndup(start, c - start), "\n\t\\", ' ')));
            start = c + 1;
        }
        if (is_last)
            break;
        depth += (strchr("([{", *c) != NULL) - (strchr(")]}", *c) != NULL);
    }
    if (items->len == 1 && !*(char *)items->pdata[0])
        g_free(g_ptr_array_remove_index(items, 0));
    if (end)
        *end = c;
    g_ptr_array_add(items, NULL);
    return sb_pool_own(pool, g_ptr_array_free(items, false), (GDestroyNotify)g_strfreev);
}

static const char *copy_span(SbPool *pool, const char *start, const char *end)
{
    return sb_pool_own(pool, g_strndup(start, end - start), g_free);
}

/* A function is taken to start after the last brace in the first column. */
static const char *function_before(SbPool *pool, const char *text, const char *at)
{
    const char *earliest = at - MIN(at - text, LONGEST_FUNCTION);
    const char *start = g_strrstr_len(earliest, at - earliest, "\n}");
    return copy_span(pool, start ? start : earliest, at);
}

static bool read_launch(SbPool *pool, const char *text, const char *at, SbHostLaunch *launch)
{
    g_autoptr(GRegex) regex = g_regex_new("(\\w+)\\s*(?:<([^;{}]*)>)?\\s*$", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    const char *close = g_strstr_len(at, (gssize)strnlen(at, LONGEST_LIST), ">>>");
    const char *open = close ? close + strlen(">>>") + strspn(close + strlen(">>>"), " \t\n\\") : "";
    if (*open != '(' || !g_regex_match(regex, copy_span(pool, at - MIN(at - text, LONGEST_HEAD), at), 0, &match))
        return false;
    g_autofree char *template_args = g_match_info_fetch(match, 2);
    launch->callee = sb_pool_own(pool, g_match_info_fetch(match, 1), g_free);
    launch->template_args = sb_host_split(pool, template_args ? template_args : "", NULL);
    launch->configuration = sb_host_split(pool, copy_span(pool, at + strlen("<<<"), close), NULL);
    launch->args = sb_host_split(pool, open + 1, NULL);
    launch->before = function_before(pool, text, at);
    return g_strv_length(launch->configuration) >= 2;
}

static void add_launches(SbPool *pool, SbHostCode *code, const char *path, const char *text)
{
    int line = 1;
    for (const char *c = text; *c && code->launch_count < MOST_LAUNCHES; c++) {
        line += *c == '\n';
        SbHostLaunch launch = {.code = code, .at = {path, line}};
        if (strncmp(c, "<<<", strlen("<<<")) == 0 && read_launch(pool, text, c, &launch))
            *SB_APPEND(pool, code->launches, code->launch_count) = launch;
    }
}

const SbHostCode *sb_host_code(SbPool *pool, const SbUnit *unit)
{
    const SbBuild *build = unit->request.build;
    SbHostCode *code = SB_NEW(pool, SbHostCode, 1);
    *code = (SbHostCode){sb_pool_new_list(pool, g_free), build->options, .option_count = build->option_count};
    for (size_t i = 0; build->kind == SB_SOURCE_CUDA && i < unit->source_count; i++) {
        g_autoptr(GBytes) source = sb_file_read_source(unit->sources[i].name, SB_NOWHERE, NULL);
        if (!source || !g_bytes_get_size(source))
            continue;
        char *text = without_comments(g_bytes_get_data(source, NULL));
        g_ptr_array_add(code->texts, text);
        add_launches(pool, code, unit->sources[i].name, text);
    }
    return code;
}
