#include "experiment/spec/node.h"

#include <yaml.h>

#define NO_BREAK_SPACE "\xc2\xa0"

enum { DEEPEST = 32, MOST_NODES = 200000, MOST_KEYS = 2000, CHARACTERS_PER_VALUE = 8 };

typedef struct {
    const SbNode *node;
    int height; /* levels below it */
} Anchor;

typedef struct {
    SbPool *pool;
    const char *file;
    GBytes *text;
    yaml_parser_t parser;
    yaml_event_t event; /* the next one to use */
    GHashTable *anchors;
    size_t size;
    int deepest;
    GError **error;
} Reader;

SbEntry *sb_node_find(const SbNode *map, const char *key)
{
    for (size_t i = 0; map && map->kind == SB_NODE_MAP && i < map->count; i++)
        if (strcmp(map->entries[i].key->text, key) == 0)
            return &map->entries[i];
    return NULL;
}

const SbNode *sb_node_get(const SbNode *map, const char *key)
{
    const SbEntry *entry = sb_node_find(map, key);
    return entry && entry->value->kind != SB_NODE_NULL ? entry->value : NULL;
}

/* A value may run on to the next line, so the cause can lie on the line before the one that YAML blames. */
static const char *syntax_advice(const char *before, const char *line, const char *context)
{
    if (strstr(before, NO_BREAK_SPACE) || strstr(line, NO_BREAK_SPACE))
        return "; replace the no-break space on this line or the one before with a plain space";
    if (g_str_has_prefix(line, "```"))
        return "; take out the Markdown fence";
    if (line[strspn(line, " ")] == '\t')
        return "; indent with spaces, not tabs";
    if (strstr(line, "${"))
        return "; put a value with ${...} in quotes";
    if (context && strstr(context, "flow"))
        return "; close the bracket, or put a value that holds one of , : [ ] { } in quotes";
    return "";
}

static bool fail_syntax(const Reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    size_t size;
    const char *data = g_bytes_get_data(reader->text, &size);
    bool undecodable = parser->error == YAML_READER_ERROR;
    g_autofree char *text = g_strndup(data, undecodable ? MIN(size, parser->problem_offset) : size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    size_t line_count = g_strv_length(lines), line = parser->problem_mark.line;
    if (undecodable)
        return sb_fail(reader->error, ((SbLocation){reader->file, (int)line_count}),
                       "this is not UTF-8 text (%s); save the file as UTF-8", parser->problem);

    SbLocation at = {reader->file, (int)line + 1};
    const char *advice = syntax_advice(line && line <= line_count ? lines[line - 1] : "",
                                       line < line_count ? lines[line] : "", parser->context);
    if (!parser->context)
        return sb_fail(reader->error, at, "bad YAML: %s%s", parser->problem, advice);
    return sb_fail(reader->error, at, "bad YAML: %s, %s from line %zu%s", parser->problem, parser->context,
                   parser->context_mark.line + 1, advice);
}

static bool advance(Reader *reader)
{
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) || fail_syntax(reader);
}

static SbLocation here(const Reader *reader)
{
    return (SbLocation){reader->file, (int)reader->event.start_mark.line + 1};
}

static bool account(Reader *reader, size_t size, int depth)
{
    reader->size += size;
    reader->deepest = MAX(reader->deepest, depth);
    if (depth > DEEPEST)
        return sb_fail(reader->error, here(reader), "nested more than %d levels deep", DEEPEST);
    if (reader->size > MOST_NODES)
        return sb_fail(reader->error, here(reader), "more than %d values, with aliases written out", MOST_NODES);
    return true;
}

static bool has_open_bracket(const char *text, const char *key)
{
    int round = 0, angle = 0;
    for (const char *c = text; *c; c++) {
        round += (*c == '(') - (*c == ')');
        angle += (*c == '<') - (*c == '>');
    }
    return round > 0 || (angle > 0 && g_strcmp0(key, "kernel") == 0);
}

static bool read_scalar(Reader *reader, SbNode *node, const SbNode *parent, const char *key)
{
    const char *text = node->text = sb_pool_strdup(reader->pool, (const char *)reader->event.data.scalar.value);
    if (strlen(text) != reader->event.data.scalar.length)
        return sb_fail(reader->error, node->at, "a value holds a NUL character");
    bool plain = reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    bool null = plain && (!*text || strcmp(text, "~") == 0 || g_ascii_strcasecmp(text, "null") == 0);
    node->kind = null ? SB_NODE_NULL : SB_NODE_SCALAR;
    if (plain && parent && parent->flow && has_open_bracket(text, key))
        return sb_fail(reader->error, node->at,
                       "'%s' has an unbalanced bracket; inside {...} and [...] a comma splits a value, so put the "
                       "whole value in quotes",
                       text);
    return account(reader, strlen(text) / CHARACTERS_PER_VALUE, 0);
}

static bool add_key(Reader *reader, SbNode *map, SbEntry entry)
{
    if (map->count == MOST_KEYS)
        return sb_fail(reader->error, entry.key->at, "more than %d keys in one mapping", MOST_KEYS);
    *SB_APPEND(reader->pool, map->entries, map->count) = entry;
    return true;
}

static bool merge_into(Reader *reader, SbNode *map, const SbNode *source, SbLocation at)
{
    if (source->kind != SB_NODE_MAP && source->kind != SB_NODE_LIST)
        return sb_fail(reader->error, at, "'<<' takes a mapping or a list of mappings");
    for (size_t i = 0; i < source->count; i++) {
        SbEntry entry = source->entries[i];
        if (entry.key ? !sb_node_find(map, entry.key->text) && !add_key(reader, map, entry)
                      : !merge_into(reader, map, entry.value, at))
            return false;
    }
    return true;
}

static const SbNode *read_node(Reader *reader, const SbNode *parent, const char *key, int depth);

static bool read_map(Reader *reader, SbNode *map, int depth)
{
    g_autoptr(GHashTable) written = g_hash_table_new(g_str_hash, g_str_equal);
    while (reader->event.type != YAML_MAPPING_END_EVENT) {
        const SbNode *key = read_node(reader, map, NULL, depth + 1);
        if (!key)
            return false;
        if (!key->text)
            return sb_fail(reader->error, key->at, "a key must be a name, not a list or a mapping");
        if (strstr(key->text, NO_BREAK_SPACE))
            return sb_fail(reader->error, key->at, "replace the no-break space in '%s' with a plain space", key->text);
        const SbNode *value = read_node(reader, map, key->text, depth + 1);
        if (!value)
            return false;
        const SbNode *first = g_hash_table_lookup(written, key->text);
        if (first)
            return sb_fail(reader->error, key->at, "'%s' is given twice; the first is on line %d", key->text,
                           first->at.line);
        g_hash_table_insert(written, (void *)key->text, (void *)key);

        SbEntry entry = {key, value}, *merged = sb_node_find(map, key->text);
        if (merged)
            *merged = entry;
        else if (strcmp(key->text, "<<") == 0 ? !merge_into(reader, map, value, key->at) : !add_key(reader, map, entry))
            return false;
    }
    return true;
}

static bool read_list(Reader *reader, SbNode *list, int depth)
{
    while (reader->event.type != YAML_SEQUENCE_END_EVENT) {
        const SbNode *item = read_node(reader, list, NULL, depth + 1);
        if (!item)
            return false;
        SB_APPEND(reader->pool, list->entries, list->count)->value = item;
    }
    return true;
}

static const SbNode *read_alias(Reader *reader, int depth)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    const Anchor *anchor = g_hash_table_lookup(reader->anchors, name);
    if (!anchor) {
        sb_error_set(reader->error, here(reader), "*%s refers to no finished &%s above it", name, name);
        return NULL;
    }
    return account(reader, anchor->node->weight, depth + anchor->height) && advance(reader) ? anchor->node : NULL;
}

static bool read_contents(Reader *reader, SbNode *node, const SbNode *parent, const char *key, int depth)
{
    const yaml_event_t *event = &reader->event;
    if (event->type == YAML_SCALAR_EVENT)
        return read_scalar(reader, node, parent, key);
    if (event->type == YAML_SEQUENCE_START_EVENT) {
        node->kind = SB_NODE_LIST;
        node->flow = event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
        return advance(reader) && read_list(reader, node, depth);
    }
    node->kind = SB_NODE_MAP;
    node->flow = event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
    return advance(reader) && read_map(reader, node, depth);
}

static const char *anchor_name(const yaml_event_t *event)
{
    if (event->type == YAML_SCALAR_EVENT)
        return (const char *)event->data.scalar.anchor;
    return (const char *)(event->type == YAML_SEQUENCE_START_EVENT ? event->data.sequence_start.anchor
                                                                   : event->data.mapping_start.anchor);
}

static const SbNode *read_node(Reader *reader, const SbNode *parent, const char *key, int depth)
{
    if (reader->event.type == YAML_ALIAS_EVENT)
        return read_alias(reader, depth);
    SbNode *node = SB_NEW(reader->pool, SbNode, 1);
    node->at = here(reader);
    const char *name = sb_pool_strdup(reader->pool, anchor_name(&reader->event));
    size_t size_before = reader->size;
    int deepest_before = reader->deepest;
    reader->deepest = depth;
    if (!account(reader, 1, depth) || !read_contents(reader, node, parent, key, depth) || !advance(reader))
        return NULL;
    node->weight = reader->size - size_before;
    if (name) {
        Anchor *anchor = SB_NEW(reader->pool, Anchor, 1);
        *anchor = (Anchor){node, reader->deepest - depth};
        g_hash_table_insert(reader->anchors, (void *)name, anchor);
    }
    reader->deepest = MAX(reader->deepest, deepest_before);
    return node;
}

static bool skip_to_content(Reader *reader)
{
    do {
        if (!advance(reader))
            return false;
    } while (reader->event.type == YAML_STREAM_START_EVENT || reader->event.type == YAML_DOCUMENT_START_EVENT ||
             (reader->event.type == YAML_SCALAR_EVENT && reader->event.data.scalar.length == 0) ||
             reader->event.type == YAML_DOCUMENT_END_EVENT);
    return true;
}

static bool read_document(Reader *reader, const SbNode **root)
{
    if (!skip_to_content(reader))
        return false;
    if (reader->event.type == YAML_STREAM_END_EVENT)
        return sb_fail(reader->error, ((SbLocation){reader->file, 1}),
                       "the file is empty; `samebits init KERNEL.cu` drafts an experiment");
    *root = read_node(reader, NULL, NULL, 0);
    if (!*root || !skip_to_content(reader))
        return false;
    if (reader->event.type != YAML_STREAM_END_EVENT)
        return sb_fail(reader->error, here(reader), "a second YAML document; keep one experiment in a file");
    return true;
}

const SbNode *sb_node_parse(SbPool *pool, const char *file, GBytes *text, GError **error)
{
    g_autoptr(GHashTable) anchors = g_hash_table_new(g_str_hash, g_str_equal);
    Reader reader = {.pool = pool, .file = file, .text = text, .anchors = anchors, .error = error};
    yaml_parser_initialize(&reader.parser);
    yaml_parser_set_input_string(&reader.parser, g_bytes_get_data(text, NULL), g_bytes_get_size(text));
    const SbNode *root = NULL;
    bool read = read_document(&reader, &root);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return read ? root : NULL;
}
