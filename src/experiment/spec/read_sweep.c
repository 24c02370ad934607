/* The key `sweep`, and the option that stands for it. */
#include "experiment/spec/fields.h"
#include "experiment/spec/suggest.h"
#include "model/sweep.h"

static bool check_param(const SbReader *reader, const SbNode *key, const SbVariant *variant)
{
    g_autofree const char **known = g_new0(const char *, variant->params.count + 2);
    for (size_t i = 0; i < variant->params.count; i++)
        known[i] = variant->params.items[i].name;
    known[variant->params.count] = SB_SWEPT_SM_COUNT;
    if (g_strv_contains(known, key->text))
        return true;
    g_autofree char *advice = g_str_has_prefix(key->text, "block") ? g_strdup("`blocks` lists the block sizes")
                                                                   : sb_suggest(key->text, known, "params");
    return sb_fail(reader->error, key->at, "sweep names '%s', which is not a param of the variant %s; %s", key->text,
                   variant->name, advice);
}

static bool read_sweep(const SbReader *reader, SbEntry entry, SbSweepSpec *sweep)
{
    size_t count = entry.value->kind == SB_NODE_NULL ? 0 : sb_item_count(entry.value);
    *sweep = (SbSweepSpec){entry.key->text, entry.key->at, SB_NEW(reader->pool, const SbExpr *, count), count};
    if (count == 0)
        return sb_fail(reader->error, sweep->at, "the sweep of %s has no values; list them, as in %s: [1, 8, 64]",
                       sweep->param, sweep->param);
    for (size_t i = 0; i < count; i++) {
        const SbNode *item = sb_item(entry.value, i);
        if (item->kind == SB_NODE_NULL || (item->kind == SB_NODE_SCALAR && !*item->text))
            return sb_fail(reader->error, item->at, "the sweep of %s has an empty value", sweep->param);
        if (!sb_read_expr(reader, item, sweep->param, &sweep->values[i]))
            return false;
    }
    return true;
}

bool sb_read_sweeps(const SbReader *reader, const SbNode *map, SbVariant *variant)
{
    if (!map)
        return true;
    if (map->kind != SB_NODE_MAP || map->count == 0)
        return sb_fail(reader->error, map->at, "sweep gives params with their values: {rows: [1, 8, 64]}");
    for (size_t i = 0; i < map->count; i++)
        if (!check_param(reader, map->entries[i].key, variant) ||
            !read_sweep(reader, map->entries[i], SB_APPEND(reader->pool, variant->sweeps, variant->sweep_count)))
            return false;
    return true;
}

/* A comma between brackets belongs to a function's arguments. */
static size_t value_length(const char *text)
{
    size_t length = 0;
    for (int depth = 0; text[length] && (text[length] != ',' || depth > 0); length++)
        depth += (text[length] == '(') - (text[length] == ')');
    return length;
}

bool sb_sweep_parse(SbPool *pool, const char *text, SbLocation at, SbSweepSpec *sweep, GError **error)
{
    const char *separator = strchr(text, '=');
    if (!separator)
        return sb_fail(error, at, "'%s' gives no values; write it as rows=1,8,64", text);
    *sweep = (SbSweepSpec){.param = sb_pool_own(pool, g_strstrip(g_strndup(text, separator - text)), g_free), .at = at};
    while (*separator) {
        size_t length = value_length(separator + 1);
        g_autofree char *value = g_strstrip(g_strndup(separator + 1, length));
        if (!*value)
            return sb_fail(error, at, "the sweep of %s has an empty value", sweep->param);
        const SbExpr *expr = sb_expr_parse(pool, value, at, error);
        if (!expr)
            return false;
        *SB_APPEND(pool, sweep->values, sweep->value_count) = expr;
        separator += 1 + length;
    }
    return true;
}
