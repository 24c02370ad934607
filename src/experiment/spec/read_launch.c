/* Launches, their arguments, and the steps between them. */
#include "experiment/spec/fields.h"

static const char *const descriptions[] = {"tensor_map", "texture", "surface", "struct", NULL};

static bool read_items(const SbReader *reader, const SbNode *group, SbGrouping grouping, SbArgumentSpec **arguments,
                       size_t *count);

static bool read_group(const SbReader *reader, const SbNode *group, SbGrouping grouping, SbArgumentSpec *argument)
{
    argument->grouping = grouping;
    return read_items(reader, group, grouping, &argument->fields, &argument->field_count);
}

/* `outer` is how the fields of the struct around it are written. */
static bool read_struct(const SbReader *reader, const SbNode *fields, SbGrouping outer, SbArgumentSpec *argument)
{
    if (fields->kind != SB_NODE_LIST && fields->kind != SB_NODE_MAP)
        return sb_fail(reader->error, fields->at,
                       "struct takes its fields by name, {struct: {data: x, size: n}}, or in a list: "
                       "{struct: [x, {i32: n}]}");
    if (fields->kind == SB_NODE_MAP && outer == SB_IN_ORDER && fields->count > 0)
        return sb_fail(reader->error, fields->at,
                       "a struct can name its fields only if the struct around it names its own");
    return read_group(reader, fields, fields->kind == SB_NODE_LIST || outer == SB_IN_ORDER ? SB_IN_ORDER : SB_BY_NAME,
                      argument);
}

static bool read_stated(const SbReader *reader, const SbNode *map, SbGrouping outer, SbArgumentSpec *argument)
{
    if (map->count != 1)
        return sb_fail(reader->error, map->at, "an argument in braces has one key: {f32: 0.5} or {struct: {...}}");
    const SbNode *key = map->entries[0].key, *value = map->entries[0].value;
    bool is_surface = strcmp(key->text, "surface") == 0;
    if (strcmp(key->text, "tensor_map") == 0) {
        argument->map = sb_read_tensor_map(reader, value);
        return argument->map != NULL;
    }
    if (is_surface || strcmp(key->text, "texture") == 0) {
        argument->texture = sb_read_texture(reader, value, is_surface);
        return argument->texture != NULL;
    }
    if (strcmp(key->text, "struct") == 0)
        return read_struct(reader, value, outer, argument);
    if (value->kind == SB_NODE_MAP && !sb_type_parse(key->text, &argument->type))
        return sb_expect_keys(reader, map, "an argument", descriptions);
    argument->has_type = true;
    return sb_read_type(reader, key, &argument->type) && sb_read_expr(reader, value, "an argument", &argument->value);
}

static bool is_stated(const SbNode *map)
{
    const char *key = map->count == 1 ? map->entries[0].key->text : "";
    return g_strv_contains(descriptions, key) || sb_type_parse(key, &(SbType){0});
}

static bool read_argument(const SbReader *reader, const SbNode *node, SbGrouping outer, SbArgumentSpec *argument)
{
    bool has_layout = outer == SB_BY_NAME || outer == SB_AS_LIST;
    if (node->kind == SB_NODE_MAP)
        return has_layout && !is_stated(node) ? read_group(reader, node, SB_BY_NAME, argument)
                                              : read_stated(reader, node, outer, argument);
    if (node->kind == SB_NODE_LIST)
        return has_layout ? read_group(reader, node, SB_AS_LIST, argument)
                          : sb_fail(reader->error, node->at,
                                    "an argument cannot be a list; {struct: [...]} passes one by value");
    if (node->kind == SB_NODE_NULL && argument->name && !*node->text)
        return sb_fail(reader->error, argument->at,
                       "the field '%s' has no value; write NAME: VALUE, and quote a value with a comma in it",
                       argument->name);
    if (node->kind == SB_NODE_NULL || strcmp(node->text, "null") == 0 || strcmp(node->text, "nullptr") == 0)
        return true;
    return sb_read_expr(reader, node, "an argument", &argument->value);
}

static bool read_items(const SbReader *reader, const SbNode *group, SbGrouping grouping, SbArgumentSpec **arguments,
                       size_t *count)
{
    *count = grouping == SB_UNGROUPED ? sb_item_count(group) : group->count;
    *arguments = SB_NEW(reader->pool, SbArgumentSpec, *count);
    for (size_t i = 0; i < *count; i++) {
        const SbNode *key = grouping == SB_BY_NAME ? group->entries[i].key : NULL;
        const SbNode *value = key ? group->entries[i].value : sb_item(group, i);
        (*arguments)[i] = (SbArgumentSpec){.at = (key ? key : value)->at, .name = key ? key->text : NULL};
        if (!read_argument(reader, value, grouping, &(*arguments)[i]))
            return false;
    }
    return true;
}

static bool read_launch(const SbReader *reader, const SbNode *map, SbLaunchSpec *launch)
{
    static const char *const keys[] = {"kernel",      "threads", "grid",      "block", "shared", "repeat",
                                       "cooperative", "cluster", "dependent", "args",  NULL};
    const char *kernel = NULL;
    launch->at = map->at;
    if (!sb_expect_keys(reader, map, "a launch", keys) || !sb_field_text(reader, map, "kernel", &kernel))
        return false;
    if (!kernel)
        return sb_fail(reader->error, map->at, "a launch needs a kernel");
    const SbNode *threads = sb_node_get(map, "threads"), *grid = sb_node_get(map, "grid");
    if (!threads == !grid)
        return sb_fail(reader->error, map->at, "the launch of %s needs either threads (to cover) or grid (blocks)%s",
                       kernel, grid ? ", not both" : "");
    return sb_read_template(reader, kernel, map->at, &launch->kernel) &&
           sb_read_dim(reader, threads, "threads", &launch->threads) &&
           sb_read_dim(reader, grid, "grid", &launch->grid) &&
           sb_read_dim(reader, sb_node_get(map, "block"), "block", &launch->block) &&
           sb_read_dim(reader, sb_node_get(map, "cluster"), "cluster", &launch->cluster) &&
           sb_field_flag(reader, map, "dependent", &launch->dependent) &&
           sb_field_expr(reader, map, "shared", &launch->shared) &&
           sb_field_expr(reader, map, "repeat", &launch->repeat) &&
           sb_field_flag(reader, map, "cooperative", &launch->cooperative) &&
           read_items(reader, sb_node_get(map, "args"), SB_UNGROUPED, &launch->arguments, &launch->argument_count);
}

static bool is_step(const SbNode *item)
{
    return item->kind == SB_NODE_MAP && !sb_node_find(item, "kernel") &&
           (sb_node_find(item, "fill") || sb_node_find(item, "copy"));
}

static bool read_step(const SbReader *reader, const SbNode *map, SbStepSpec *step)
{
    static const char *const fill_keys[] = {"fill", "value", "count", NULL};
    static const char *const copy_keys[] = {"copy", "to", "count", NULL};
    bool is_copy = sb_node_find(map, "copy");
    step->at = map->at;
    if (!sb_expect_keys(reader, map, is_copy ? "a copy" : "a fill", is_copy ? copy_keys : fill_keys) ||
        !sb_field_expr(reader, map, is_copy ? "to" : "fill", &step->to) ||
        !sb_field_expr(reader, map, "copy", &step->from) || !sb_field_expr(reader, map, "value", &step->value) ||
        !sb_field_expr(reader, map, "count", &step->count))
        return false;
    return (step->to && (step->from || !is_copy)) ||
           sb_fail(reader->error, map->at, "write %s", is_copy ? "{copy: SOURCE, to: TARGET}" : "{fill: BUFFER}");
}

bool sb_read_launches(const SbReader *reader, const SbNode *list, SbLaunchSpecs *launches)
{
    *launches = (SbLaunchSpecs){SB_NEW(reader->pool, SbLaunchSpec, sb_item_count(list) + 1), 0};
    SbStepSpecs *steps = &launches->items[0].before;
    for (size_t i = 0; i < sb_item_count(list); i++) {
        const SbNode *item = sb_item(list, i);
        if (is_step(item)) {
            if (!read_step(reader, item, SB_APPEND(reader->pool, steps->items, steps->count)))
                return false;
            continue;
        }
        SbLaunchSpec *launch = &launches->items[launches->count++];
        if (!read_launch(reader, item, launch))
            return false;
        if (launch->dependent && steps->count > 0)
            return sb_fail(reader->error, item->at,
                           "a dependent launch must follow a kernel, and not a fill or a copy");
        steps = &launch->after;
    }
    return launches->count > 0 || steps->count == 0 ||
           sb_fail(reader->error, list->at,
                   "there are only fills and copies here, and no kernel; for a buffer's first contents, use init");
}
