#include "base/demangle.h"

#include <stdint.h>

/* From libiberty, which conda-forge ships without its demangle.h. */
char *cplus_demangle_v3(const char *mangled, int options);
enum { DMGL_PARAMS = 1 << 0, DMGL_ANSI = 1 << 1, DMGL_RET_DROP = 1 << 6, DMGL_NO_RECURSE_LIMIT = 1 << 18 };

/* The demangler's own limit is 1 KiB, which CUTLASS exceeds. It takes some 70 bytes of stack a character. */
enum { LONGEST_SYMBOL = 1 << 13 };

/* With -rdc=true, nvcc renames a static kernel or variable to __nv_static_LENGTH_UNIT_SYMBOL. */
static const char *without_static_prefix(const char *symbol)
{
    static const char prefix[] = "__nv_static_";
    if (!g_str_has_prefix(symbol, prefix))
        return symbol;
    char *unit;
    uint64_t length = g_ascii_strtoull(symbol + strlen(prefix), &unit, 10);
    return length < LONGEST_SYMBOL && length + 2 < strlen(unit) && unit[length + 1] == '_' ? unit + length + 2 : symbol;
}

const char *sb_source_name(SbPool *pool, const char *symbol, bool params)
{
    symbol = without_static_prefix(symbol);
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

/* The length of an operator's name that holds brackets, such as "operator()" or "operator<<"; else 0. */
static size_t bracket_operator(const char *name)
{
    size_t start = strlen("operator");
    if (!g_str_has_prefix(name, "operator"))
        return 0;
    return start + (g_str_has_prefix(name + start, "()") ? 2 : strspn(name + start, "<>=-"));
}

const char *sb_bare_name(SbPool *pool, const char *symbol)
{
    if (!symbol)
        return NULL;
    g_autoptr(SbPool) scratch = sb_pool_new();
    const char *full = sb_source_name(scratch, symbol, false);
    g_autoptr(GString) name = g_string_new(NULL);
    int parentheses = 0, angles = 0;
    for (const char *at = full; *at; at++) {
        size_t kept = parentheses + angles == 0 ? bracket_operator(at) : 0;
        if (kept > 0) {
            g_string_append_len(name, at, (ssize_t)kept);
            at += kept - 1;
        } else if (*at == '(' || *at == ')') {
            parentheses += *at == '(' ? 1 : -1;
        } else if (parentheses == 0 && (*at == '<' || *at == '>')) {
            angles += *at == '<' ? 1 : -1;
        } else if (parentheses + angles == 0) {
            g_string_append_c(name, *at);
        }
    }
    /* nvcc puts names with internal linkage into a namespace whose name depends on the file's path. */
    const char *start = name->str;
    while ((g_str_has_prefix(start, "_INTERNAL_") || g_str_has_prefix(start, "_GLOBAL__N_") ||
            g_str_has_prefix(start, "::")) &&
           strstr(start, "::"))
        start = strstr(start, "::") + 2;
    return sb_pool_strdup(pool, start);
}
