#include "base/demangle.h"

/* From libiberty, which conda-forge ships without its demangle.h. */
char *cplus_demangle_v3(const char *mangled, int options);
enum { DMGL_PARAMS = 1 << 0, DMGL_ANSI = 1 << 1, DMGL_RET_DROP = 1 << 6, DMGL_NO_RECURSE_LIMIT = 1 << 18 };

/* The demangler's own limit is 1 KiB, which CUTLASS exceeds. It takes some 70 bytes of stack a character. */
enum { LONGEST_SYMBOL = 1 << 13 };

const char *sb_source_name(SbPool *pool, const char *symbol, bool params)
{
    int options = DMGL_ANSI | DMGL_NO_RECURSE_LIMIT | (params ? DMGL_PARAMS | DMGL_RET_DROP : 0);
    g_autofree char *full = strlen(symbol) <= LONGEST_SYMBOL ? cplus_demangle_v3(symbol, options) : NULL;
    if (!full)
        return symbol;
    g_autoptr(GRegex) unnamed = g_regex_new("(\\(anonymous namespace\\)|\\b_INTERNAL_\\w+)::", G_REGEX_RAW, 0, NULL);
    return sb_pool_own(pool, g_regex_replace_literal(unnamed, full, -1, 0, "", 0, NULL), g_free);
}

static gboolean append_name(const GMatchInfo *match, GString *text, void *pool)
{
    g_autofree char *symbol = g_match_info_fetch(match, 0);
    g_string_append(text, sb_source_name(pool, symbol, false));
    return false;
}

const char *sb_demangle_text(SbPool *pool, const char *text)
{
    if (!text || !strstr(text, "_Z"))
        return text;
    /* A file may be named after a kernel, and a path must stay as it is. */
    g_autoptr(GRegex) symbol = g_regex_new("(?<![\\w/.$])_Z\\w++(?![/$]|\\.\\w)", G_REGEX_RAW, 0, NULL);
    char *demangled = g_regex_replace_eval(symbol, text, -1, 0, 0, append_name, pool, NULL);
    return demangled ? sb_pool_own(pool, demangled, g_free) : text;
}
