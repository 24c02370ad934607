#include "binary/ptx_text.h"

#include "binary/library_folder.h"

static GRegex *line_regex(const char *pattern)
{
    return g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
}

static gboolean settle_file(const GMatchInfo *match, GString *result, G_GNUC_UNUSED void *context)
{
    g_autofree char *start = g_match_info_fetch(match, 1), *path = g_match_info_fetch(match, 2);
    g_autofree char *plain = g_canonicalize_filename(path, NULL);
    g_string_append_printf(result, "%s%s", start, plain);
    return FALSE;
}

void sb_ptx_text_settle_files(GString *ptx)
{
    g_autoptr(GRegex) files = line_regex("^([ \\t]*\\.file\\s+\\d+\\s+\")(/[^\"\\n]*)");
    g_autofree char *settled = g_regex_replace_eval(files, ptx->str, (gssize)ptx->len, 0, 0, settle_file, NULL, NULL);
    g_string_assign(ptx, settled);
}

GStrv sb_ptx_text_library_folders(const char *ptx)
{
    g_autoptr(GRegex) files = line_regex("^[ \\t]*\\.file\\s+\\d+\\s+\"(/[^\"\\n]*)");
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(files, ptx, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *path = g_match_info_fetch(match, 1), *folder = sb_library_folder(path);
        if (folder)
            g_strv_builder_add(folders, folder);
    }
    return g_strv_builder_end(folders);
}

/* PTX ISA, "mul" and "add": only an instruction without a rounding modifier may be fused, and it rounds to nearest. */
GBytes *sb_ptx_text_forbid_fusing(const char *ptx)
{
    g_autoptr(GRegex) unrounded = line_regex("(?<![\\w.%$])(mul|add|sub)(?=(\\.ftz|\\.sat)*\\.b?f(16|32|64)(x2)?\\b)");
    char *rounded = g_regex_replace(unrounded, ptx, -1, 0, "\\1.rn", 0, NULL);
    return g_bytes_new_take(rounded, strlen(rounded));
}
