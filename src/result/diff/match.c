/* Findings are paired one to one, by ever weaker keys. A finding without stacks stands for all those that have its
 * sites, however they were reached, because it was recorded by something that could not tell them apart. */
#include "result/diff/match.h"

#include "model/stack.h"

typedef struct {
    const SbFindings *findings;
    bool *matched;
    const char **positions; /* each finding's key by its sites alone */
    GHashTable *covered;    /* the positions that were paired with a finding without stacks */
} Side;

/* NULL leaves the finding out. */
typedef const char *KeyFunction(SbPool *pool, const SbFinding *finding);

static const char *by_stacks(SbPool *pool, const SbFinding *finding)
{
    return sb_finding_key(pool, finding, SB_KEY_STACK_TEXTS);
}

static const char *by_sites(SbPool *pool, const SbFinding *finding)
{
    return sb_finding_key(pool, finding, SB_KEY_SITE_TEXTS);
}

static const char *by_sites_if_stackless(SbPool *pool, const SbFinding *finding)
{
    return sb_finding_has_stacks(finding) ? NULL : by_sites(pool, finding);
}

/* What is left of a finding when its lines were edited. */
static const char *by_subject(SbPool *pool, const SbFinding *finding)
{
    return sb_pool_printf(pool, "%s %s %s", sb_cause_names[finding->cause], finding->subject ? finding->subject : "",
                          finding->param ? finding->param : "");
}

static Side new_side(SbPool *pool, SbPool *scratch, const SbFindings *findings)
{
    Side side = {findings, SB_NEW(pool, bool, findings->count), SB_NEW(scratch, const char *, findings->count),
                 sb_pool_own(scratch, g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref)};
    for (size_t i = 0; i < findings->count; i++)
        side.positions[i] = sb_finding_key(scratch, &findings->items[i], SB_KEY_POSITIONS);
    return side;
}

static bool is_open(const Side *side, size_t index)
{
    return !side->matched[index] && !g_hash_table_contains(side->covered, side->positions[index]);
}

static void mark(Side *side, size_t index, const SbFinding *partner)
{
    side->matched[index] = true;
    if (!sb_finding_has_stacks(partner))
        g_hash_table_add(side->covered, (char *)side->positions[index]);
}

static void pair_up(SbPool *scratch, Side *a, KeyFunction *key_of_a, Side *b, KeyFunction *key_of_b)
{
    g_autoptr(GHashTable) waiting = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_queue_free);
    for (size_t i = 0; i < a->findings->count; i++) {
        const char *key = is_open(a, i) ? key_of_a(scratch, &a->findings->items[i]) : NULL;
        if (key && !g_hash_table_contains(waiting, key))
            g_hash_table_insert(waiting, (char *)key, g_queue_new());
        if (key)
            g_queue_push_tail(g_hash_table_lookup(waiting, key), &a->findings->items[i]);
    }
    for (size_t j = 0; j < b->findings->count; j++) {
        const SbFinding *finding = &b->findings->items[j];
        GQueue *queue = is_open(b, j) ? g_hash_table_lookup(waiting, key_of_b(scratch, finding)) : NULL;
        const SbFinding *partner = queue ? g_queue_pop_head(queue) : NULL;
        while (partner && !is_open(a, partner - a->findings->items))
            partner = g_queue_pop_head(queue);
        if (partner) {
            mark(a, partner - a->findings->items, finding);
            mark(b, j, partner);
        }
    }
}

static const bool *finish(Side *side)
{
    for (size_t i = 0; i < side->findings->count; i++)
        side->matched[i] = !is_open(side, i);
    return side->matched;
}

SbMatches sb_match_findings(SbPool *pool, const SbFindings *older, const SbFindings *newer)
{
    g_autoptr(SbPool) scratch = sb_pool_new();
    Side before = new_side(pool, scratch, older), after = new_side(pool, scratch, newer);
    pair_up(scratch, &before, by_stacks, &after, by_stacks);
    pair_up(scratch, &before, by_sites_if_stackless, &after, by_sites);
    pair_up(scratch, &after, by_sites_if_stackless, &before, by_sites);
    pair_up(scratch, &before, by_subject, &after, by_subject);
    return (SbMatches){finish(&before), finish(&after)};
}
