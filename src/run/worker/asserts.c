#include "run/worker/asserts.h"

static const char *group(SbPool *pool, const GMatchInfo *match, int number)
{
    return sb_pool_own(pool, g_match_info_fetch(match, number), g_free);
}

void sb_asserts_describe(SbPool *pool, const char *printed, SbFindings *findings)
{
    g_autoptr(GRegex) line =
        g_regex_new("^(.+?):(\\d+): .*block: \\[([\\d,]+)\\], thread: \\[([\\d,]+)\\] Assertion `(.*)` failed",
                    G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(line, printed, 0, &match))
        return;
    for (SbFinding *finding = findings->items; finding < findings->items + findings->count; finding++) {
        if (finding->cause != SB_CAUSE_ASSERT)
            continue;
        bool of_helper = g_str_has_prefix(finding->message, "in the ");
        finding->message =
            sb_pool_printf(pool, "%.*sassertion `%s` failed", of_helper ? (int)strcspn(finding->message, ":") + 2 : 0,
                           finding->message, group(pool, match, 5));
        finding->why = NULL;
        *SB_APPEND(pool, finding->sites, finding->site_count) = (SbSite){
            .file = group(pool, match, 1),
            .line = (int)g_ascii_strtoll(group(pool, match, 2), NULL, 10),
            .role = sb_pool_printf(pool, "thread (%s) of block (%s)", group(pool, match, 4), group(pool, match, 3)),
        };
    }
}
