/* Structs, enums and flags. */
#include "base/shape.h"

json_t *sb_shape_write(const SbShape *shape, const void *value, SbCodec *codec)
{
    return shape->write(shape, value, codec);
}

bool sb_shape_read(const SbShape *shape, const json_t *json, void *value, SbCodec *codec, GError **error)
{
    return shape->read(shape, json, value, codec, error);
}

static json_t *write_items(const SbShape *shape, const char *items, size_t count, SbCodec *codec)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, sb_shape_write(shape, items + i * shape->size, codec));
    return array;
}

static json_t *write_field(const SbField *field, const char *parent, SbCodec *codec)
{
    if (field->kind == SB_FIELD_VALUE || field->kind == SB_FIELD_INLINE)
        return sb_shape_write(field->shape, parent + field->offset, codec);
    if (field->kind == SB_FIELD_FIXED)
        return write_items(field->shape, parent + field->offset, field->count_offset, codec);
    const char *target;
    memcpy(&target, parent + field->offset, sizeof target);
    if (field->kind == SB_FIELD_POINTER)
        return target ? sb_shape_write(field->shape, target, codec) : NULL;
    return write_items(field->shape, target, *(const size_t *)(parent + field->count_offset), codec);
}

json_t *sb_struct_write(const SbShape *shape, const void *value, SbCodec *codec)
{
    json_t *object = json_object();
    for (const SbField *field = shape->fields; field < shape->fields + shape->count; field++) {
        json_t *member = write_field(field, value, codec);
        if (field->kind == SB_FIELD_INLINE)
            json_object_update_new(object, member);
        else if (member)
            json_object_set_new(object, field->name, member);
    }
    return object;
}

static bool read_items(const SbShape *shape, const json_t *json, char *items, size_t count, SbCodec *codec,
                       GError **error)
{
    for (size_t i = 0; i < count; i++)
        if (!sb_shape_read(shape, json_array_get(json, i), items + i * shape->size, codec, error)) {
            g_prefix_error(error, "item %zu: ", i);
            return false;
        }
    return true;
}

static bool read_array(const SbField *field, const json_t *json, char *parent, SbCodec *codec, GError **error)
{
    if (!json_is_array(json))
        return sb_fail(error, SB_NOWHERE, "expected a list");
    /* The capacity that SB_APPEND expects, so that what was read can still grow. */
    size_t count = json_array_size(json), capacity = count ? (size_t)1 << g_bit_storage(count - 1) : 0;
    char *items = sb_pool_own(codec->pool, g_try_malloc0_n(capacity, field->shape->size), g_free);
    if (count && !items)
        return sb_fail(error, SB_NOWHERE, "there is too little memory for %zu items", count);
    memcpy(parent + field->offset, &items, sizeof items);
    *(size_t *)(parent + field->count_offset) = count;
    return read_items(field->shape, json, items, count, codec, error);
}

static bool read_field(const SbField *field, const json_t *json, char *parent, SbCodec *codec, GError **error)
{
    if (field->kind == SB_FIELD_VALUE || field->kind == SB_FIELD_INLINE)
        return sb_shape_read(field->shape, json, parent + field->offset, codec, error);
    if (field->kind == SB_FIELD_FIXED)
        return read_items(field->shape, json, parent + field->offset, field->count_offset, codec, error);
    if (field->kind == SB_FIELD_POINTER) {
        void *target = sb_pool_alloc(codec->pool, 1, field->shape->size);
        memcpy(parent + field->offset, &target, sizeof target);
        return sb_shape_read(field->shape, json, target, codec, error);
    }
    return read_array(field, json, parent, codec, error);
}

bool sb_struct_read(const SbShape *shape, const json_t *json, void *value, SbCodec *codec, GError **error)
{
    if (!json_is_object(json))
        return sb_fail(error, SB_NOWHERE, "expected an object");
    for (const SbField *field = shape->fields; field < shape->fields + shape->count; field++) {
        const json_t *member = field->kind == SB_FIELD_INLINE ? json : json_object_get(json, field->name);
        if (member && !json_is_null(member) && !read_field(field, member, value, codec, error)) {
            if (field->kind != SB_FIELD_INLINE)
                g_prefix_error(error, "%s: ", field->name);
            return false;
        }
    }
    return true;
}

json_t *sb_enum_write(const SbShape *shape, const void *value, G_GNUC_UNUSED SbCodec *codec)
{
    return json_string(shape->names[*(const int *)value]);
}

bool sb_enum_read(const SbShape *shape, const json_t *json, void *value, G_GNUC_UNUSED SbCodec *codec, GError **error)
{
    for (size_t i = 0; i < shape->count; i++)
        if (g_strcmp0(json_string_value(json), shape->names[i]) == 0) {
            *(int *)value = (int)i;
            return true;
        }
    return sb_fail(error, SB_NOWHERE, "expected a known name, such as \"%s\"", shape->names[0]);
}

json_t *sb_flags_write(const SbShape *shape, const void *value, G_GNUC_UNUSED SbCodec *codec)
{
    json_t *object = json_object();
    for (size_t i = 0; i < shape->count; i++)
        json_object_set_new(object, shape->names[i], json_boolean(((const bool *)value)[i]));
    return object;
}

bool sb_flags_read(const SbShape *shape, const json_t *json, void *value, G_GNUC_UNUSED SbCodec *codec, GError **error)
{
    if (!json_is_object(json))
        return sb_fail(error, SB_NOWHERE, "expected an object");
    for (size_t i = 0; i < shape->count; i++)
        ((bool *)value)[i] = json_is_true(json_object_get(json, shape->names[i]));
    return true;
}
