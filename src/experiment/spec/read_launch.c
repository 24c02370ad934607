/* Launches and their arguments. */
#include "experiment/spec/fields.h"

static bool read_arguments(const SbReader *reader, const SbNode *list, SbArgumentSpec **arguments, size_t *count);

static bool read_stated(const SbReader *reader, const SbNode *map, SbArgumentSpec *argument)
{
    if (map->count != 1)
        return sb_fail(reader->error, map->at, "an argument in braces has one key: {f32: 0.5} or {struct: [...]}");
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
    if (value->kind == SB_NODE_MAP && !sb_type_parse(key->text, &argument->type))
        return sb_expect_keys(reader, map, "an argument",
                              (const char *[]){"tensor_map", "texture", "surface", "struct", NULL}) &&
               sb_expect(reader, value, SB_NODE_LIST, "a struct");
    if (strcmp(key->text, "struct") != 0) {
        argument->has_type = true;
        return sb_read_type(reader, key, &argument->type) &&
               sb_read_expr(reader, value, "an argument", &argument->value);
    }
    if (value->kind != SB_NODE_LIST || value->count == 0)
        return sb_fail(reader->error, value->at, "struct takes a list of fields: {struct: [x, {i32: n}]}");
    return read_arguments(reader, value, &argument->fields, &argument->field_count);
}

static bool read_argument(const SbReader *reader, const SbNode *node, SbArgumentSpec *argument)
{
    argument->at = node->at;
    if (node->kind == SB_NODE_MAP)
        return read_stated(reader, node, argument);
    if (node->kind == SB_NODE_LIST)
        return sb_fail(reader->error, node->at, "an argument cannot be a list; {struct: [...]} passes one by value");
    if (node->kind == SB_NODE_NULL || strcmp(node->text, "null") == 0 || strcmp(node->text, "nullptr") == 0)
        return true;
    return sb_read_expr(reader, node, "an argument", &argument->value);
}

static bool read_arguments(const SbReader *reader, const SbNode *list, SbArgumentSpec **arguments, size_t *count)
{
    *count = sb_item_count(list);
    *arguments = SB_NEW(reader->pool, SbArgumentSpec, *count);
    for (size_t i = 0; i < *count; i++)
        if (!read_argument(reader, sb_item(list, i), &(*arguments)[i]))
            return false;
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
           read_arguments(reader, sb_node_get(map, "args"), &launch->arguments, &launch->argument_count);
}

bool sb_read_launches(const SbReader *reader, const SbNode *list, SbLaunchSpecs *launches)
{
    launches->count = sb_item_count(list);
    launches->items = SB_NEW(reader->pool, SbLaunchSpec, launches->count);
    for (size_t i = 0; i < launches->count; i++)
        if (!read_launch(reader, sb_item(list, i), &launches->items[i]))
            return false;
    return true;
}
