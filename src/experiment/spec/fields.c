#include "experiment/spec/fields.h"

#include "experiment/spec/files.h"
#include "experiment/spec/suggest.h"

bool sb_expect(const SbReader *reader, const SbNode *node, SbNodeKind kind, const char *what)
{
    static const char *const kinds[] = {
        [SB_NODE_NULL] = "empty",
        [SB_NODE_SCALAR] = "a single value",
        [SB_NODE_LIST] = "a list",
        [SB_NODE_MAP] = "a mapping of keys to values",
    };
    if (node->kind == kind)
        return true;
    bool cramped = kind == SB_NODE_MAP && node->text && strchr(node->text, ':');
    return sb_fail(reader->error, node->at, "%s must be %s, but is %s%s", what, kinds[kind], kinds[node->kind],
                   cramped ? "; put a space after the colon" : "");
}

bool sb_expect_keys(const SbReader *reader, const SbNode *map, const char *what, const char *const *keys)
{
    if (!sb_expect(reader, map, SB_NODE_MAP, what))
        return false;
    for (size_t i = 0; i < map->count; i++) {
        const SbNode *key = map->entries[i].key, *value = map->entries[i].value;
        if (g_strv_contains(keys, key->text))
            continue;
        g_autofree char *suggestion = sb_suggest(key->text, keys, "keys");
        bool bare = map->flow && value->kind == SB_NODE_NULL && !*value->text;
        return sb_fail(reader->error, key->at, "unknown key '%s' in %s; %s", key->text, what,
                       strchr(key->text, ':') ? "put a space after the colon"
                       : bare                 ? "inside {...} a comma splits a value, so put the whole value in quotes"
                                              : suggestion);
    }
    return true;
}

size_t sb_item_count(const SbNode *list)
{
    return !list ? 0 : list->kind == SB_NODE_LIST ? list->count : 1;
}

const SbNode *sb_item(const SbNode *list, size_t index)
{
    return list->kind == SB_NODE_LIST ? list->entries[index].value : list;
}

bool sb_read_expr(const SbReader *reader, const SbNode *node, const char *what, const SbExpr **expr)
{
    if (!sb_expect(reader, node, SB_NODE_SCALAR, what))
        return false;
    *expr = sb_expr_parse(reader->pool, node->text, node->at, reader->error);
    return *expr != NULL;
}

bool sb_read_choice(const SbReader *reader, const SbNode *node, const char *kinds, const char *const *choices,
                    int *choice)
{
    if (!sb_expect(reader, node, SB_NODE_SCALAR, sb_pool_printf(reader->pool, "one of the %s", kinds)))
        return false;
    for (*choice = 0; choices[*choice]; ++*choice)
        if (g_ascii_strcasecmp(node->text, choices[*choice]) == 0)
            return true;
    g_autofree char *all = g_strjoinv(", ", (char **)choices);
    return sb_fail(reader->error, node->at, "'%s' is not one of the %s: %s", node->text, kinds, all);
}

bool sb_read_type(const SbReader *reader, const SbNode *node, SbType *type)
{
    const char *names[SB_TYPE_COUNT + 1] = {0};
    for (SbType each = 0; each < SB_TYPE_COUNT; each++)
        names[each] = sb_type_info(each)->name;
    int choice = 0;
    if (!sb_read_choice(reader, node, "types", names, &choice))
        return false;
    *type = (SbType)choice;
    return true;
}

bool sb_read_file(const SbReader *reader, const SbNode *node, const char *what, SbFileSpec *file)
{
    if (!sb_expect(reader, node, SB_NODE_SCALAR, what))
        return false;
    *file = (SbFileSpec){sb_file_resolve(reader->pool, reader->folder, node->text), node->at};
    return true;
}

bool sb_dim_parse(SbPool *pool, const char *text, SbLocation at, SbDimSpec *dim, GError **error)
{
    if (g_regex_match_simple("^0\\d\\d$", text, G_REGEX_RAW, 0))
        return sb_fail(error, at, "'%s' looks like the end of a number that a comma split; write 1024, not 1,024",
                       text);
    bool crossed = g_regex_match_simple("^ *[1-9]\\d*( *x *\\d+){1,2} *$", text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
    g_auto(GStrv) parts = g_strsplit_set(text, crossed ? "xX" : "", -1);
    *dim = (SbDimSpec){0};
    for (size_t i = 0; i == 0 || parts[i]; i++) {
        dim->axes[i] = sb_expr_parse(pool, crossed ? parts[i] : text, at, error);
        if (!dim->axes[i])
            return false;
    }
    return true;
}

bool sb_read_dim(const SbReader *reader, const SbNode *node, const char *what, SbDimSpec *dim)
{
    if (!node)
        return true;
    if (node->kind == SB_NODE_SCALAR)
        return sb_dim_parse(reader->pool, node->text, node->at, dim, reader->error);
    size_t count = sb_item_count(node);
    if (count < 1 || count > G_N_ELEMENTS(dim->axes))
        return sb_fail(reader->error, node->at, "%s has %zu axes; give one, two or three", what, count);
    for (size_t i = 0; i < count; i++)
        if (!sb_read_expr(reader, sb_item(node, i), what, &dim->axes[i]))
            return false;
    return true;
}

bool sb_read_template(const SbReader *reader, const char *text, SbLocation at, SbTemplate *result)
{
    g_auto(GStrv) parts = g_strsplit(text, "${", -1);
    const char *literal = parts[0] ? parts[0] : "";
    for (size_t i = 1;; i++) {
        SbNamedExpr *piece = SB_APPEND(reader->pool, result->pieces, result->piece_count);
        piece->name = sb_pool_strdup(reader->pool, literal);
        if (!parts[0] || !parts[i])
            return true;
        char *end = strchr(parts[i], '}');
        if (!end)
            return sb_fail(reader->error, at, "in '%s': ${ has no closing }", text);
        *end = '\0';
        literal = end + 1;
        piece->value = sb_expr_parse(reader->pool, parts[i], at, reader->error);
        if (!piece->value)
            return false;
    }
}

bool sb_field_text(const SbReader *reader, const SbNode *map, const char *key, const char **text)
{
    const SbNode *node = sb_node_get(map, key);
    if (!node)
        return true;
    if (!sb_expect(reader, node, SB_NODE_SCALAR, key))
        return false;
    *text = node->text;
    return **text || sb_fail(reader->error, node->at, "%s is empty", key);
}

bool sb_field_expr(const SbReader *reader, const SbNode *map, const char *key, const SbExpr **expr)
{
    const SbNode *node = sb_node_get(map, key);
    return !node || sb_read_expr(reader, node, key, expr);
}

bool sb_field_flag(const SbReader *reader, const SbNode *map, const char *key, bool *flag)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    const SbNode *node = sb_node_get(map, key);
    if (!node)
        return true;
    for (size_t i = 0; node->text && i < G_N_ELEMENTS(words); i++)
        if (g_ascii_strcasecmp(node->text, words[i]) == 0) {
            *flag = i % 2;
            return true;
        }
    return sb_fail(reader->error, node->at, "%s must be true or false", key);
}

bool sb_arch_parse(SbPool *pool, const char *text, SbLocation at, SbArch *arch, GError **error)
{
    g_autoptr(GRegex) regex =
        g_regex_new("^ *(?:sm|compute)?[_-]?([1-9]\\d?)\\.?(\\d)([af]?) *$", G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autofree char *lower = g_ascii_strdown(text, -1);
    if (!g_regex_match(regex, lower, 0, NULL))
        return sb_fail(error, at, "'%s' is not an architecture; write one like sm_80 or sm_90a", text);
    const char *name = sb_pool_own(pool, g_regex_replace(regex, lower, -1, 0, "sm_\\1\\2\\3", 0, NULL), g_free);
    char *suffix;
    int number = (int)g_ascii_strtoull(name + strlen("sm_"), &suffix, 10);
    *arch = (SbArch){name, number, *suffix, at};
    return true;
}

bool sb_source_kind(const char *path, SbLocation at, SbSourceKind *kind, GError **error)
{
    static const struct {
        const char *suffix;
        SbSourceKind kind;
    } suffixes[] = {
        {".cu", SB_SOURCE_CUDA},  {".cuh", SB_SOURCE_CUDA},     {".h", SB_SOURCE_CUDA},
        {".hpp", SB_SOURCE_CUDA}, {".cpp", SB_SOURCE_CUDA},     {".cc", SB_SOURCE_CUDA},
        {".ptx", SB_SOURCE_PTX},  {".cubin", SB_SOURCE_BINARY}, {".fatbin", SB_SOURCE_BINARY},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
        if (sb_file_has_suffix(path, suffixes[i].suffix)) {
            *kind = suffixes[i].kind;
            return true;
        }
    return sb_fail(error, at, "%s is not a .cu, .cuh, .ptx, .cubin or .fatbin file", path);
}
