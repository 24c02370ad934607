#include "experiment/draft/text.h"

enum { COMMENT_WIDTH = 112 };

bool sb_text_matches(const char *pattern, const char *text)
{
    return text && g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

const char *sb_text_group(SbPool *pool, const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return text && g_regex_match(regex, text, 0, &match) ? sb_pool_own(pool, g_match_info_fetch(match, 1), g_free)
                                                         : NULL;
}

const char *sb_file_name(SbPool *pool, const char *path)
{
    return sb_pool_own(pool, g_path_get_basename(path), g_free);
}

const char *sb_yaml_quote(SbPool *pool, const char *text)
{
    if (g_regex_match_simple("^(?!null$)[\\w./][\\w./-]*$", text,
                             G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_DOLLAR_ENDONLY, 0))
        return text;
    g_autoptr(GString) quoted = g_string_new(NULL);
    for (const char *c = text; *c; c++)
        if (g_ascii_iscntrl(*c) || *c == '"' || *c == '\\')
            g_string_append_printf(quoted, "\\x%02x", *c);
        else
            g_string_append_c(quoted, *c);
    return sb_pool_printf(pool, "\"%s\"", quoted->str);
}

static void append_printable(GString *out, const char *word)
{
    for (const char *c = word; *c; c = g_utf8_next_char(c)) {
        gunichar letter = g_utf8_get_char(c);
        g_string_append_unichar(out, g_unichar_isgraph(letter) && !g_unichar_isspace(letter) ? letter : '?');
    }
}

void sb_yaml_comment(GString *out, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_auto(GStrv) words = g_strsplit_set(valid, " \n", -1);
    size_t line = out->len;
    g_string_append_c(out, '#');
    for (char **word = words; *word; word++) {
        if (!**word)
            continue;
        if (out->len - line > strlen("#") && out->len - line + strlen(*word) >= COMMENT_WIDTH) {
            line = out->len + 1;
            g_string_append(out, "\n#  ");
        }
        append_printable(g_string_append_c(out, ' '), *word);
    }
    g_string_append_c(out, '\n');
}
