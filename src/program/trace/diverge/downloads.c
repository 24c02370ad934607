#include "program/trace/diverge/downloads.h"

#include "model/mix.h"

static GHashTable *download_digests(const SbLog *log)
{
    GHashTable *digests = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (uint32_t event = 0; event < log->event_count; event++) {
        const SbCopyFrame *copy = sb_copy_at(log, event);
        if (copy && copy->kind == SB_COPY_DOWNLOAD)
            g_hash_table_add(digests, (void *)&copy->digest);
    }
    return digests;
}

static gboolean is_missing_from(void *digest, G_GNUC_UNUSED void *value, void *others)
{
    return !g_hash_table_contains(others, digest);
}

bool sb_downloads_differ(const SbLog *const logs[2])
{
    g_autoptr(GHashTable) a = download_digests(logs[0]), b = download_digests(logs[1]);
    return g_hash_table_find(a, is_missing_from, b) && g_hash_table_find(b, is_missing_from, a);
}

/* What one run shows of its results. */
typedef struct {
    uint64_t all, shared; /* sums over its downloads, and over those that do not come right after an extra launch */
    bool downloads_after_extras, ends_in_extras, has_unseen_extras;
} Results;

static bool may_write_unseen(const SbLaunchFrame *launch)
{
    for (uint32_t i = 0; i < launch->write_count; i++)
        if (sb_launch_reaches(launch)[sb_launch_writes(launch)[i].reach].managed)
            return true;
    return launch->unobserved || launch->foreign;
}

static Results results_of(const SbPairing *pairing, int side)
{
    const SbLog *log = pairing->logs[side];
    Results results = {.downloads_after_extras = true};
    for (uint32_t event = 0; event < log->event_count; event++) {
        const SbCopyFrame *copy = sb_copy_at(log, event);
        if (copy && copy->kind == SB_COPY_DOWNLOAD) {
            uint64_t hash = sb_hash_word(copy->digest + copy->size);
            results.all += hash;
            results.shared += results.ends_in_extras ? 0 : hash;
            results.downloads_after_extras = true;
        } else if (pairing->roles[side][event] == SB_ROLE_EXTRA) {
            results.downloads_after_extras = false;
            results.ends_in_extras = true;
            results.has_unseen_extras |= may_write_unseen(sb_launch_at(log, event));
        } else if (pairing->roles[side][event] == SB_ROLE_PAIRED) {
            results.ends_in_extras = false;
        }
    }
    return results;
}

SbExtrasEffect sb_extras_effect(const SbPairing *pairing)
{
    if (pairing->extra_counts[0] + pairing->extra_counts[1] == 0)
        return SB_EXTRAS_HARMLESS;
    if (!pairing->logs[0]->whole || !pairing->logs[1]->whole)
        return SB_EXTRAS_MATTER;
    Results a = results_of(pairing, 0), b = results_of(pairing, 1);
    if (a.all == b.all && a.downloads_after_extras && b.downloads_after_extras && !a.has_unseen_extras &&
        !b.has_unseen_extras)
        return SB_EXTRAS_HARMLESS;
    /* An autotuner may fetch what it tries, to check it. */
    bool rejoin = !a.ends_in_extras && !b.ends_in_extras;
    return rejoin && (a.all == b.all || a.shared == b.shared) ? SB_EXTRAS_UNPROVEN : SB_EXTRAS_MATTER;
}
