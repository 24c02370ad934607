#include "ptx/inlining.h"

enum { MOST_CANDIDATES = 32, DEEPEST = 256 };

/* An origin, of which a function has one for each place and chain of calls. */
typedef struct Node {
    SbPtxOrigin origin;
    unsigned depth;
    bool is_call;
} Node;

typedef struct {
    SbPtxOrigin own, call;
    bool is_inlined;
} Directive;

struct SbInlining {
    SbPool *pool;
    GArray *pending; /* directives since the last instruction, each the call of the next */
    GHashTable *nodes;
    GHashTable *calls;  /* by the hash of a place and a function: the nodes there that call it, oldest first */
    GHashTable *listed; /* hashes of those keys with each of their nodes */
    GHashTable *latest; /* by the hash of a place: its newest node */
    GHashTable *made;   /* hashes of a call, and of an instruction with the way from that call to it */
    const Node *previous, *previous_effect; /* of the last instruction, and the last that cannot be hoisted */
};

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static uint64_t hash_place(uint64_t hash, const SbPtxOrigin *origin)
{
    return mix(mix(hash, (uint64_t)origin->file << 32 | origin->column), (uint64_t)origin->line);
}

static bool same_place(const SbPtxOrigin *a, const SbPtxOrigin *b)
{
    return a->file == b->file && a->line == b->line && a->column == b->column;
}

static guint hash_node(const void *key)
{
    const SbPtxOrigin *origin = key;
    return (guint)hash_place(GPOINTER_TO_SIZE(origin->inlined_at), origin);
}

static gboolean same_node(const void *left, const void *right)
{
    const SbPtxOrigin *a = left, *b = right;
    return same_place(a, b) && a->inlined_at == b->inlined_at && g_strcmp0(a->name_label, b->name_label) == 0;
}

SbInlining *sb_inlining_new(SbPool *pool)
{
    SbInlining *inlining = g_new(SbInlining, 1);
    *inlining = (SbInlining){pool,
                             g_array_new(false, false, sizeof(Directive)),
                             g_hash_table_new(hash_node, same_node),
                             g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
                             .listed = g_hash_table_new(NULL, NULL),
                             .latest = g_hash_table_new(NULL, NULL),
                             .made = g_hash_table_new(NULL, NULL)};
    return inlining;
}

void sb_inlining_free(SbInlining *inlining)
{
    g_array_unref(inlining->pending);
    g_hash_table_unref(inlining->nodes);
    g_hash_table_unref(inlining->calls);
    g_hash_table_unref(inlining->latest);
    g_hash_table_unref(inlining->listed);
    g_hash_table_unref(inlining->made);
    g_free(inlining);
}

void sb_inlining_start_function(SbInlining *inlining)
{
    g_array_set_size(inlining->pending, 0);
    g_hash_table_remove_all(inlining->nodes);
    g_hash_table_remove_all(inlining->calls);
    g_hash_table_remove_all(inlining->latest);
    g_hash_table_remove_all(inlining->listed);
    g_hash_table_remove_all(inlining->made);
    inlining->previous = inlining->previous_effect = NULL;
}

static const Node *caller_of(const Node *node)
{
    return (const Node *)node->origin.inlined_at;
}

static Node *find_node(const SbInlining *inlining, SbPtxOrigin origin, const Node *caller)
{
    origin.inlined_at = caller ? &caller->origin : NULL;
    return g_hash_table_lookup(inlining->nodes, &origin);
}

static uint64_t call_key(const SbPtxOrigin *call, const SbPtxOrigin *callee)
{
    return hash_place(callee->name_label ? g_str_hash(callee->name_label) : 0, call);
}

static void list_call(SbInlining *inlining, const Node *call, const SbPtxOrigin *callee)
{
    uint64_t key = call_key(&call->origin, callee);
    if (!g_hash_table_add(inlining->listed, GSIZE_TO_POINTER(mix(key, GPOINTER_TO_SIZE(call)))))
        return;
    if (!g_hash_table_contains(inlining->calls, GSIZE_TO_POINTER(key)))
        g_hash_table_insert(inlining->calls, GSIZE_TO_POINTER(key), g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(inlining->calls, GSIZE_TO_POINTER(key)), (void *)call);
}

static const Node *make_node(SbInlining *inlining, SbPtxOrigin origin, const Node *caller, bool is_call)
{
    caller = caller && caller->depth < DEEPEST ? caller : NULL;
    Node *node = find_node(inlining, origin, caller);
    if (!node) {
        node = SB_NEW(inlining->pool, Node, 1);
        *node = (Node){origin, caller ? caller->depth + 1 : 1, false};
        node->origin.inlined_at = caller ? &caller->origin : NULL;
        g_hash_table_add(inlining->nodes, node);
        g_hash_table_insert(inlining->latest, GSIZE_TO_POINTER(hash_place(0, &origin)), node);
    }
    node->is_call |= is_call;
    if (caller)
        list_call(inlining, caller, &origin);
    return node;
}

/* How many of their outermost calls the two have in common. */
static unsigned shared_depth(const Node *a, const Node *b)
{
    while (a && b && a != b) {
        if (a->depth >= b->depth)
            a = caller_of(a);
        else
            b = caller_of(b);
    }
    return a && b ? a->depth : 0;
}

/* `path` is the hash of an instruction and of the places between it and `call`. */
static void *made_key(const Node *call, uint64_t path)
{
    return GSIZE_TO_POINTER(mix(path, GPOINTER_TO_SIZE(call)));
}

/* The greater the likelier. A call's own directive is not written twice. A call seldom makes one instruction twice,
 * unless at once, as an unrolled loop does. Instructions with effects keep their order, while the others follow their
 * neighbours. */
static uint64_t likelihood(const SbInlining *inlining, const Node *call, uint64_t path, bool has_effect)
{
    const Directive *first = &g_array_index(inlining->pending, Directive, 0);
    const Node *child = inlining->pending->len > 1 ? find_node(inlining, first->own, call) : NULL;
    uint64_t near = shared_depth(call, inlining->previous), near_effect = shared_depth(call, inlining->previous_effect);
    bool goes_on = near == call->depth && near_effect == call->depth;
    bool is_fresh = goes_on || !g_hash_table_contains(inlining->made, made_key(call, path));
    bool by_effect = has_effect && is_fresh;
    return (uint64_t) !(child && child->is_call) << 33 | (uint64_t)is_fresh << 32 |
           (by_effect ? near_effect << 16 | near : near << 16 | near_effect);
}

/* Only calls of the very same function come into question, which in templates leaves few. */
static const Node *choose_call(SbInlining *inlining, const Directive *first, uint64_t path, bool has_effect)
{
    const SbPtxOrigin *place = &first->call;
    const GPtrArray *calls = g_hash_table_lookup(inlining->calls, GSIZE_TO_POINTER(call_key(place, &first->own)));
    if (!calls) {
        const Node *latest = g_hash_table_lookup(inlining->latest, GSIZE_TO_POINTER(hash_place(0, place)));
        return make_node(inlining, latest ? latest->origin : *place, latest ? caller_of(latest) : NULL, true);
    }
    const Node *best = calls->pdata[calls->len - 1];
    uint64_t most = 0;
    for (size_t i = calls->len; calls->len > 1 && i-- > 0 && calls->len - i <= MOST_CANDIDATES;) {
        uint64_t score = likelihood(inlining, calls->pdata[i], path, has_effect);
        best = score > most ? calls->pdata[i] : best;
        most = MAX(most, score);
    }
    return best;
}

/* `instruction` is the hash of the one that follows; 0 if another chain of directives does. */
static const Node *resolve_pending(SbInlining *inlining, uint64_t instruction, bool has_effect)
{
    const Directive *pending = (const Directive *)(void *)inlining->pending->data;
    size_t count = inlining->pending->len;
    uint64_t path = instruction;
    for (size_t i = count; i-- > 0;)
        path = hash_place(path, &pending[i].own);
    const Node *node = pending->is_inlined ? choose_call(inlining, pending, path, has_effect) : NULL;
    for (size_t i = 0; i < count; i++)
        node = make_node(inlining, pending[i].own, node, i + 1 < count || !instruction);
    g_array_set_size(inlining->pending, 0);
    return node;
}

void sb_inlining_add(SbInlining *inlining, const SbPtxOrigin *written)
{
    GArray *pending = inlining->pending;
    Directive directive = {*written, written->inlined_at ? *written->inlined_at : (SbPtxOrigin){0},
                           written->inlined_at != NULL};
    if (pending->len > 0 && !(directive.is_inlined &&
                              same_place(&directive.call, &g_array_index(pending, Directive, pending->len - 1).own)))
        inlining->previous = resolve_pending(inlining, 0, false);
    g_array_append_val(pending, directive);
}

const SbPtxOrigin *sb_inlining_resolve(SbInlining *inlining, const SbPtxInstruction *instruction)
{
    bool has_effect = sb_ptx_space(instruction) != SB_SPACE_PARAM &&
                      SB_PTX_IS(instruction, "ld.", "st.", "atom.", "red.", "cp.", "bar.", "barrier.", "mbarrier.",
                                "membar.", "fence.", ".sync");
    uint64_t path = g_str_hash(instruction->mnemonic) | UINT64_C(1) << 32;
    if (inlining->pending->len > 0)
        inlining->previous = resolve_pending(inlining, path, has_effect);
    if (has_effect)
        inlining->previous_effect = inlining->previous;
    for (const Node *node = inlining->previous; node && caller_of(node); node = caller_of(node)) {
        path = hash_place(path, &node->origin);
        g_hash_table_add(inlining->made, made_key(caller_of(node), path));
    }
    return inlining->previous ? &inlining->previous->origin : NULL;
}
