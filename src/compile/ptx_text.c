#include "compile/ptx_text.h"

static GRegex *line_regex(const char *pattern)
{
    return g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
}

static gboolean settle_file(const GMatchInfo *match, GString *result, G_GNUC_UNUSED void *context)
{
    g_autofree char *start = g_match_info_fetch(match, 1), *path = g_match_info_fetch(match, 2);
    g_autofree char *plain = g_canonicalize_filename(path, NULL);
    g_string_append_printf(result, "%s%s", start, plain);
    return false;
}

void sb_ptx_text_settle_files(GString *ptx)
{
    g_autoptr(GRegex) files = line_regex("^([ \\t]*\\.file\\s+\\d+\\s+\")(/[^\"\\n]*)");
    g_autofree char *settled = g_regex_replace_eval(files, ptx->str, (gssize)ptx->len, 0, 0, settle_file, NULL, NULL);
    g_string_assign(ptx, settled);
}

/* An internal name is mangled as its length and then, for one, _GLOBAL__N__1a2b3c4d_7_unit_cu_5e6f7a8b. Names also
 * stand as bytes in .debug_str, which is the last section. */
SbDigest sb_ptx_text_digest(const char *ptx)
{
    g_autoptr(GRegex) local = line_regex("(\\d\\d)_(?:GLOBAL__N_|INTERNAL)_|^[ \\t]*(?://|\\.file\\s).*|"
                                         "^\\.global .* \\$str\\S* = \\{47, .*|\\.section\\s+\\.debug_str[^}]*");
    g_autoptr(GString) kept = g_string_new(NULL);
    size_t at = 0, size = strlen(ptx);
    while (at < size) {
        g_autoptr(GMatchInfo) match = NULL;
        int start = (int)size, end = (int)size;
        if (g_regex_match_full(local, ptx, (gssize)size, (int)at, 0, &match, NULL))
            g_match_info_fetch_pos(match, 0, &start, &end);
        g_string_append_len(kept, ptx + at, start - (gssize)at);
        at = g_ascii_isdigit(ptx[start]) ? start + 2 + g_ascii_strtoull(ptx + start, NULL, 10) : (size_t)end;
    }
    return sb_digest(kept->str, kept->len);
}

GStrv sb_ptx_text_library_folders(const char *ptx)
{
    g_autoptr(GRegex) files = line_regex("^[ \\t]*\\.file\\s+\\d+\\s+\"(/usr/local/cuda[-.\\d]*|/opt/cuda[-.\\d]*|"
                                         "/[^\"\\n]*/(?:targets/\\w+-linux/include|(?:site|dist)-packages/triton))/");
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(files, ptx, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *folder = g_match_info_fetch(match, 1), *plain = g_canonicalize_filename(folder, NULL);
        g_strv_builder_add(folders, plain);
    }
    return g_strv_builder_end(folders);
}

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

SbUse sb_ptx_text_param_use(const char *ptx, const char *entry, size_t param)
{
    g_autofree char *name = g_strdup_printf("%s_param_%zu", entry, param), *operand = g_strdup_printf("[%s]", name);
    const char *declared = strstr(ptx, name), *load = declared ? strstr(declared, operand) : NULL;
    if (!load)
        return declared && !strstr(declared + 1, name) ? SB_USE_NONE : SB_USE_UNKNOWN;
    const char *target = load, *end = strstr(load, "\n}");
    while (target > declared && *target != '%' && *target != '\n')
        target--;
    if (*target != '%')
        return SB_USE_UNKNOWN;
    g_autofree char *body = end ? g_strndup(load, (size_t)(end - load)) : g_strdup(load);
    g_autofree char *loaded = g_strndup(target + 1, strspn(target + 1, G_CSET_a_2_z G_CSET_DIGITS));

    g_autofree char *overwritten = g_strdup_printf("^\\s*(@\\S+\\s+)?[\\w.]+\\s+%%%s,", loaded);
    g_autofree char *address = g_strdup_printf("cvta\\.to\\.global.*, %%%s;|\\[ ?%%%s\\b", loaded, loaded);
    g_autofree char *real =
        g_strdup_printf("^\\s*(add|sub|mul|fma|div|min|max|setp|cvt)[\\w.]*\\.f(32|64)\\s.*%%%s\\b", loaded);
    if (matches(overwritten, body))
        return SB_USE_UNKNOWN;
    return matches(address, body) ? SB_USE_ADDRESS : matches(real, body) ? SB_USE_FLOAT : SB_USE_UNKNOWN;
}
