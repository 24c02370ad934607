/* A YAML document as a tree that remembers its lines. Aliases share nodes, and `<<` is already merged. */
#pragma once

#include "base/error.h"
#include "base/pool.h"

typedef enum { SB_NODE_NULL, SB_NODE_SCALAR, SB_NODE_LIST, SB_NODE_MAP } SbNodeKind;

typedef struct SbNode SbNode;

typedef struct {
    const SbNode *key; /* NULL in a list */
    const SbNode *value;
} SbEntry;

struct SbNode {
    SbNodeKind kind;
    SbLocation at;
    const char *text; /* of a scalar or a null, as written */
    bool flow;        /* a collection written with {} or [] */
    SbEntry *entries;
    size_t count;
    size_t weight; /* its values with aliases written out; a long one counts as several */
};

/* The tree lives in `pool` and borrows `file`. */
const SbNode *sb_node_parse(SbPool *pool, const char *file, GBytes *text, GError **error);

/* The entry of that key, or NULL. `map` may be NULL. */
SbEntry *sb_node_find(const SbNode *map, const char *key);
/* The key's value; NULL if it is absent or null. */
const SbNode *sb_node_get(const SbNode *map, const char *key);
