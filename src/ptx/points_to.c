#include "ptx/points_to.h"

/* What is known of a value: the variable that it points into, or one of these. The analysis starts with `unset`, and
 * only moves towards `ambiguous`. A value from memory or from a parameter counts as `unrelated`. */
static const SbPtxVariable unset, unrelated, ambiguous;
typedef const SbPtxVariable *Target;

static Target either(Target a, Target b)
{
    return a == &unset || a == b ? b : b == &unset ? a : &ambiguous;
}

static Target sum(Target a, Target b)
{
    return a == &unset || b == &unset ? &unset : a == &unrelated ? b : b == &unrelated ? a : &ambiguous;
}

/* The result of arithmetic that does not keep a pointer within its variable. */
static Target scrambled(Target a)
{
    return a == &unset || a == &unrelated ? a : &ambiguous;
}

static Target result_of(const SbPtxNode *node, const Target *targets)
{
    const SbPtxValue *sources = node->sources;
    if (node->may_be_aliased)
        return &ambiguous;
    if (node->address)
        return &unrelated;
    if (node->kind == SB_NODE_MOVE && node->source_count == 1 && node->result_count == 1)
        return targets[sources[0]];
    if (node->source_count == 2 && SB_PTX_IS(node->instruction, "add.", "or.", "xor."))
        return sum(targets[sources[0]], targets[sources[1]]);
    if (node->source_count == 2 && SB_PTX_IS(node->instruction, "sub."))
        return sum(targets[sources[0]], scrambled(targets[sources[1]]));
    if (node->source_count == 3 && SB_PTX_IS(node->instruction, "mad."))
        return sum(scrambled(sum(targets[sources[0]], targets[sources[1]])), targets[sources[2]]);
    if (node->source_count == 3 && SB_PTX_IS(node->instruction, "selp."))
        return either(targets[sources[0]], targets[sources[1]]);
    Target all = &unrelated;
    for (size_t i = 0; i < node->source_count; i++)
        all = sum(all, targets[sources[i]]);
    return scrambled(all);
}

static bool propagate(const SbPtxFlow *flow, Target *targets)
{
    bool changed = false;
    for (const SbPtxNode *node = flow->nodes; node < flow->nodes + flow->node_count; node++) {
        Target result = result_of(node, targets);
        for (const SbPtxValue *value = node->results; value < node->results + node->result_count; value++) {
            Target merged = either(targets[*value], result);
            changed |= merged != targets[*value];
            targets[*value] = merged;
        }
    }
    return changed;
}

static void add_flow(GHashTable *found, const SbPtxFlow *flow)
{
    g_autofree Target *targets = g_new0(Target, flow->value_count);
    for (size_t i = 0; i < flow->value_count; i++)
        targets[i] = flow->variables[i] ? flow->variables[i] : &unrelated;
    for (const SbPtxNode *node = flow->nodes; node < flow->nodes + flow->node_count; node++)
        for (size_t i = 0; i < node->result_count; i++)
            targets[node->results[i]] = &unset;
    while (propagate(flow, targets))
        ;
    for (const SbPtxNode *node = flow->nodes; node < flow->nodes + flow->node_count; node++) {
        if (!node->address)
            continue;
        Target target = targets[node->address];
        void *earlier;
        bool differs = g_hash_table_lookup_extended(found, node->instruction, NULL, &earlier) && earlier != target;
        g_hash_table_insert(found, (void *)node->instruction, differs || !target->name ? NULL : (void *)target);
    }
}

GHashTable *sb_find_targets(SbPtxFlows flows)
{
    GHashTable *found = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < flows.count; i++)
        add_flow(found, &flows.items[i]);
    return found;
}
