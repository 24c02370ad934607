/* A diff as text. */
#include "result/diff/diff.h"

enum { MOST_OF_A_KIND = 8 };

static const char *const labels[SB_CHANGE_COUNT] = {
    [SB_CHANGE_REGRESSION] = "FAIL", [SB_CHANGE_SHIFT] = "shifted",        [SB_CHANGE_IMPROVEMENT] = "better",
    [SB_CHANGE_NOTE] = "note",       [SB_CHANGE_CONTEXT] = "also changed",
};

static void put_kind(GString *text, const SbChanges *changes, SbChangeKind kind, bool verbose)
{
    size_t seen = 0, most = verbose ? SIZE_MAX : MOST_OF_A_KIND;
    for (size_t i = 0; i < changes->count; i++)
        if (changes->items[i].kind == kind && seen++ < most)
            g_string_append_printf(text, "  %-12s  %s\n", labels[kind], changes->items[i].text);
    if (seen > most)
        g_string_append_printf(text, "  %-12s  and %zu more: --verbose shows them\n", "", seen - most);
}

/* A new driver touches every variant, and is said once. */
static void put_without_effect(GString *text, const SbDiff *diff, bool verbose)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbChanges all = {.pool = pool};
    for (const SbVariantDiff *variant = diff->variants; variant < diff->variants + diff->variant_count; variant++)
        if (sb_most_severe_change(&variant->changes) == SB_CHANGE_CONTEXT)
            for (size_t i = 0; i < variant->changes.count; i++)
                sb_change(&all, SB_CHANGE_CONTEXT, "%s", variant->changes.items[i].text);
    if (all.count == 0)
        return;
    g_string_append(text, "To no effect:\n");
    put_kind(text, &all, SB_CHANGE_CONTEXT, verbose);
    g_string_append_c(text, '\n');
}

char *sb_diff_text(const SbDiff *diff, bool verbose)
{
    GString *text = g_string_new(NULL);
    for (SbChangeKind most_severe = 0; most_severe < SB_CHANGE_CONTEXT; most_severe++)
        for (const SbVariantDiff *variant = diff->variants; variant < diff->variants + diff->variant_count; variant++) {
            if (sb_most_severe_change(&variant->changes) != most_severe)
                continue;
            g_string_append_printf(text, "%s\n", variant->name);
            for (SbChangeKind kind = most_severe; kind < SB_CHANGE_COUNT; kind++)
                put_kind(text, &variant->changes, kind, verbose);
            g_string_append_c(text, '\n');
        }
    put_without_effect(text, diff, verbose);
    const size_t *counts = diff->counts;
    g_string_append_printf(
        text, "Of %zu variant%s: %zu regressed, %zu shifted, %zu improved, %zu noted, %zu unchanged.\n",
        diff->variant_count, diff->variant_count == 1 ? "" : "s", counts[SB_CHANGE_REGRESSION], counts[SB_CHANGE_SHIFT],
        counts[SB_CHANGE_IMPROVEMENT], counts[SB_CHANGE_NOTE], counts[SB_CHANGE_CONTEXT] + counts[SB_CHANGE_COUNT]);
    return g_string_free(text, false);
}
