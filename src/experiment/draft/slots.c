#include "experiment/draft/slots.h"

#include "experiment/compile/layout.h"
#include "experiment/draft/text.h"
#include "experiment/spec/variant.h"

/* Fields past these limits are left out, and so are zero. */
enum { MOST_SLOTS = 128, LONGEST_ARRAY = 8 };

typedef struct {
    SbPool *pool;
    SbArgumentSlots *slots;
    const SbPtxFunction *function; /* or NULL */
    size_t param;
} Walk;

const char *sb_slots_add_name(SbPool *pool, SbArgumentSlots *slots, const char *name)
{
    while (sb_name_is_reserved(name) || g_ptr_array_find_with_equal_func(slots->names, name, g_str_equal, NULL))
        name = sb_pool_printf(pool, "%s_", name);
    g_ptr_array_add(slots->names, (void *)name);
    return name;
}

bool sb_sketch_is_struct(const SbSketch *sketch, size_t index)
{
    const SbParamType *type = &sketch->params[index];
    return type->passing == SB_PASSED_VALUE && !sb_sketch_is_descriptor(sketch, index) &&
           (type->has_type ? type->lanes > 1 : sketch->kernel && sketch->kernel->params[index].kind == SB_PARAM_BYTES);
}

static const char *value_text(const Walk *walk, const SbLayout *layout, uint32_t offset, const char *path,
                              const char *field);

/* The fields of a base class or of an anonymous struct count as the owner's. Of a union, the first member is set. */
static void append_fields(const Walk *walk, const SbLayout *layout, uint32_t offset, const char *prefix,
                          GPtrArray *fields)
{
    SbPool *pool = walk->pool;
    uint32_t end = 0;
    for (const SbMember *member = layout->members; member < layout->members + layout->member_count; member++) {
        size_t before = fields->len;
        if (member->offset < end || member->bit_count)
            continue;
        if (member->is_base || !member->name) {
            append_fields(walk, member->layout, offset + member->offset, prefix, fields);
        } else if (sb_expr_is_name(member->name)) {
            const char *value = value_text(walk, member->layout, offset + member->offset,
                                           sb_pool_printf(pool, "%s%s", prefix, member->name), member->name);
            if (value)
                g_ptr_array_add(fields,
                                (void *)sb_pool_printf(pool, "%s: %s", sb_yaml_quote(pool, member->name), value));
        }
        /* A class may lie in the padding at the end of its base. */
        if (fields->len > before && !member->is_base)
            end = member->offset + member->layout->size;
    }
}

static const char *joined(SbPool *pool, GPtrArray *items)
{
    g_ptr_array_add(items, NULL);
    return sb_pool_own(pool, g_strjoinv(", ", (char **)items->pdata), g_free);
}

/* NULL if nothing in it is set, as what the kernel never reads is not. `path` is the name to give it, or to start the
 * names of its parts with. */
static const char *value_text(const Walk *walk, const SbLayout *layout, uint32_t offset, const char *path,
                              const char *field)
{
    SbPool *pool = walk->pool;
    SbArgumentSlots *slots = walk->slots;
    if (slots->count >= MOST_SLOTS)
        return NULL;
    if (layout->kind == SB_LAYOUT_SCALAR || (layout->type.has_type && layout->type.lanes == 1)) {
        SbArgumentSlot slot = {.type = layout->type, .param = walk->param, .is_field = true};
        slot.has_usage =
            walk->function && sb_field_usage(walk->function, walk->param, offset, layout->size, &slot.usage);
        if (slot.has_usage && !slot.usage.is_used)
            return NULL;
        slot.name = sb_slots_add_name(pool, slots, path);
        slot.type.name = field;
        *SB_APPEND(pool, slots->items, slots->count) = slot;
        return slot.name;
    }
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    if (layout->kind == SB_LAYOUT_STRUCT) {
        append_fields(walk, layout, offset, sb_pool_printf(pool, "%s_", path), parts);
        /* One key alone might be read as a type. */
        if (parts->len == 1)
            return sb_pool_printf(pool, "{struct: {%s}}", joined(pool, parts));
        return parts->len ? sb_pool_printf(pool, "{%s}", joined(pool, parts)) : NULL;
    }
    const SbLayout *item = layout->element;
    const char *zero = item->kind == SB_LAYOUT_ARRAY             ? "[]"
                       : item->kind == SB_LAYOUT_STRUCT          ? "{struct: {}}"
                       : item->type.passing == SB_PASSED_POINTER ? "null"
                                                                 : "0";
    for (uint32_t i = 0; layout->length <= LONGEST_ARRAY && i < layout->length; i++) {
        const char *element =
            value_text(walk, item, offset + i * item->size, sb_pool_printf(pool, "%s_%u", path, i), field);
        while (element && parts->len <= i)
            g_ptr_array_add(parts, (void *)(parts->len < i ? zero : element));
    }
    return parts->len ? sb_pool_printf(pool, "[%s]", joined(pool, parts)) : NULL;
}

/* Without its layout a struct is zeros, and a vector ones. */
static void append_struct(const Walk *walk, const SbSketch *sketch, const char *prefix, GString *args)
{
    const SbParamType *type = &sketch->params[walk->param];
    const SbLayout *layout = sketch->layouts ? sketch->layouts[walk->param] : NULL;
    g_autoptr(GPtrArray) fields = g_ptr_array_new();
    for (unsigned i = 0; type->has_type && i < type->lanes; i++)
        g_ptr_array_add(fields, (void *)sb_pool_printf(walk->pool, "{%s: 1}", sb_type_info(type->type)->name));
    if (!type->has_type && layout)
        append_fields(walk, layout, 0, prefix, fields);
    g_string_append_printf(args, type->has_type ? "{struct: [%s]}" : "{struct: {%s}}", joined(walk->pool, fields));
}

SbArgumentSlots sb_slots(SbPool *pool, const SbSketch *sketch)
{
    SbArgumentSlots slots = {.names = sb_pool_new_list(pool, NULL)};
    size_t struct_count = 0;
    for (size_t i = 0; i < sketch->param_count; i++) {
        const char *name = sketch->params[i].name;
        sb_slots_add_name(pool, &slots, name ? name : sb_pool_printf(pool, "arg%zu", i + 1));
        struct_count += sb_sketch_is_struct(sketch, i) && sketch->kernel && sketch->kernel->params[i].size > 1;
    }
    g_autoptr(GString) descriptors = g_string_new(NULL), args = g_string_new(NULL);
    for (size_t i = 0; i < sketch->param_count; i++) {
        const char *name = slots.names->pdata[i];
        g_string_append(args, i ? ", " : "");
        if (sb_sketch_is_descriptor(sketch, i)) {
            sb_sketch_descriptor(pool, sketch, i, name, descriptors, args);
        } else if (sb_sketch_is_struct(sketch, i)) {
            append_struct(&(Walk){pool, &slots, sketch->function, i}, sketch,
                          struct_count > 1 ? sb_pool_printf(pool, "%s_", name) : "", args);
        } else {
            g_string_append(args, name);
            *SB_APPEND(pool, slots.items, slots.count) =
                (SbArgumentSlot){name, sketch->params[i], i,
                                 .usage = sketch->function ? sb_param_usage(sketch->function, i) : (SbParamUsage){0},
                                 .has_usage = sketch->function};
        }
    }
    slots.descriptors = sb_pool_strdup(pool, descriptors->str);
    slots.args = sb_pool_strdup(pool, args->str);
    return slots;
}
