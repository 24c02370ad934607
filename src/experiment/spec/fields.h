/* Reads the values of an experiment's keys. A key that is absent or null leaves its result as it was. */
#pragma once

#include "experiment/spec/node.h"
#include "experiment/spec/variant.h"

typedef struct {
    SbPool *pool;
    const char *folder; /* of the experiment */
    GError **error;
    GHashTable *known_flags; /* from compile_commands.json, which is read once for the variants that share a source */
} SbReader;

/* `what` names the node in a message. */
bool sb_expect(const SbReader *reader, const SbNode *node, SbNodeKind kind, const char *what);
/* A mapping with no key outside `keys`, which ends with NULL. */
bool sb_expect_keys(const SbReader *reader, const SbNode *map, const char *what, const char *const *keys);

/* One item stands for a list of one, and NULL for an empty list. */
size_t sb_item_count(const SbNode *list);
const SbNode *sb_item(const SbNode *list, size_t index);

bool sb_read_expr(const SbReader *reader, const SbNode *node, const char *what, const SbExpr **expr);
/* Ignores letter case. `choices` ends with NULL, and `kinds` is their plural. */
bool sb_read_choice(const SbReader *reader, const SbNode *node, const char *kinds, const char *const *choices,
                    int *choice);
bool sb_read_type(const SbReader *reader, const SbNode *node, SbType *type);
bool sb_read_file(const SbReader *reader, const SbNode *node, const char *what, SbFileSpec *file);
bool sb_read_dim(const SbReader *reader, const SbNode *node, const char *what, SbDimSpec *dim);
bool sb_read_template(const SbReader *reader, const char *text, SbLocation at, SbTemplate *result);

bool sb_field_text(const SbReader *reader, const SbNode *map, const char *key, const char **text);
bool sb_field_expr(const SbReader *reader, const SbNode *map, const char *key, const SbExpr **expr);
bool sb_field_flag(const SbReader *reader, const SbNode *map, const char *key, bool *flag);

const SbTensorMapSpec *sb_read_tensor_map(const SbReader *reader, const SbNode *map);
const SbTextureSpec *sb_read_texture(const SbReader *reader, const SbNode *map, bool is_surface);
/* For a variant whose source and own include folders are set. `node` may be NULL. */
bool sb_read_compile_commands(const SbReader *reader, const SbNode *node, SbVariant *variant);
bool sb_read_launches(const SbReader *reader, const SbNode *list, SbLaunchSpecs *launches);
/* After the variant's params have been read. `map` may be NULL. */
bool sb_read_sweeps(const SbReader *reader, const SbNode *map, SbVariant *variant);
/* `map` is the variant merged with the top level; `variant` has its name and place. */
bool sb_read_variant(const SbReader *reader, const SbNode *map, SbVariant *variant);
