#include "experiment/capture/arguments.h"

#include <inttypes.h>

#include "experiment/spec/descriptor_names.h"

enum { CUBE_FACES = 6, FIELDS_IN_LINE = 6 };

typedef struct {
    SbPool *pool;
    const SbSplitLaunch *split;
    const SbCapturedBuffer *buffers;
    GString *out;
} Writer;

static const SbCapturedBuffer *buffer_of(const Writer *writer, const SbCapturedMemory *memory)
{
    return &writer->buffers[memory - writer->split->captured->memories];
}

static const char *pointer_text(const Writer *writer, const SbCapturedMemory *memory, uint64_t address)
{
    return sb_pointer_text(writer->pool, memory, buffer_of(writer, memory), address);
}

static void add_list(const Writer *writer, const char *key, SbType type, const void *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *text = sb_number_text(writer->pool, type, sb_element_get(type, values, i));
        g_string_append_printf(writer->out, ", %s%s%s%s", i ? "" : key, i ? "" : ": [", text ? text : "nan",
                               i + 1 == count ? "]" : "");
    }
}

static void write_map(const Writer *writer, const SbParamField *field)
{
    GString *out = writer->out;
    const SbTensorMap *map = &field->map->map;
    g_string_append_printf(out, "{tensor_map: {buffer: %s, type: %s",
                           pointer_text(writer, field->described, field->map->address),
                           sb_tensor_type_names[map->type]);
    add_list(writer, "shape", SB_U64, map->shape, map->rank);
    add_list(writer, "strides", SB_U64, map->strides, map->rank - 1);
    add_list(writer, "element_strides", SB_U32, map->element_strides, map->rank);
    if (map->is_im2col) {
        g_string_append_printf(out, ", im2col: {channels: %u, pixels: %u", map->channels, map->pixels);
        add_list(writer, "lower", SB_I32, map->lower_corner, map->rank - 2);
        add_list(writer, "upper", SB_I32, map->upper_corner, map->rank - 2);
        g_string_append_c(out, '}');
    } else {
        add_list(writer, "box", SB_U32, map->box, map->rank);
    }
    if (map->swizzle)
        g_string_append_printf(out, ", swizzle: %s", sb_swizzle_names[map->swizzle]);
    if (map->interleave)
        g_string_append_printf(out, ", interleave: %s", sb_interleave_names[map->interleave]);
    if (field->pointee)
        g_string_append_printf(out, ", stored_in: %s", pointer_text(writer, field->pointee, field->bits));
    g_string_append(out, map->fills_nan ? ", fill: nan}}" : "}}");
}

static void write_sampling(const Writer *writer, const SbTexture *texture, size_t axes)
{
    bool has_border = false;
    for (size_t i = 0; i < axes; i++) {
        g_string_append_printf(writer->out, ", %s%s%s", i ? "" : "address: [", sb_edge_names[texture->edges[i]],
                               i + 1 == axes ? "]" : "");
        has_border |= texture->edges[i] == SB_EDGE_BORDER;
    }
    add_list(writer, "border", SB_F32, texture->border, has_border ? G_N_ELEMENTS(texture->border) : 0);
    g_string_append(writer->out, texture->interpolates ? ", filter: linear" : "");
    g_string_append(writer->out, texture->normalized_coordinates ? ", normalized: true" : "");
}

static void write_texture(const Writer *writer, const SbParamField *field)
{
    static const struct {
        uint32_t axes;
        bool is_layered, is_cube;
    } geometries[SB_TEXTURE_GEOMETRY_COUNT] = {
        [SB_TEXTURE_1D] = {.axes = 1},
        [SB_TEXTURE_2D] = {.axes = 2},
        [SB_TEXTURE_3D] = {.axes = 3},
        [SB_TEXTURE_1D_LAYERED] = {1, .is_layered = true},
        [SB_TEXTURE_2D_LAYERED] = {2, .is_layered = true},
        [SB_TEXTURE_CUBE] = {2, .is_cube = true},
        [SB_TEXTURE_CUBE_LAYERED] = {2, .is_layered = true, .is_cube = true},
    };
    GString *out = writer->out;
    const SbTexture *texture = &field->texture->texture;
    uint32_t axes = geometries[texture->geometry].axes;
    bool is_cube = geometries[texture->geometry].is_cube;
    g_string_append_printf(out, "{%s: {buffer: %s, channels: %u", texture->is_surface ? "surface" : "texture",
                           pointer_text(writer, field->described, field->texture->address), texture->channels);
    add_list(writer, "shape", SB_U32, (const uint32_t[]){texture->width, texture->height, texture->depth}, axes);
    if (axes)
        g_string_append_printf(out, ", pitch: %" PRIu64 "%s", texture->pitch, is_cube ? ", cube: true" : "");
    else
        g_string_append_printf(out, ", count: %u", texture->width);
    if (geometries[texture->geometry].is_layered)
        g_string_append_printf(out, ", layers: %u", texture->depth / (is_cube ? CUBE_FACES : 1));
    if (axes && !texture->is_surface)
        write_sampling(writer, texture, axes);
    g_string_append(out, texture->normalized_values && !texture->is_surface ? ", read: normalized}}" : "}}");
}

static const char *bits_text(SbPool *pool, const SbParamField *field)
{
    return sb_pool_printf(pool, "{u%u: 0x%" PRIx64 "}", 8 * field->size, field->bits);
}

/* With its type, as it stands in a struct. */
static void write_field(const Writer *writer, const SbParamField *field)
{
    const char *number = sb_number_text(writer->pool, field->type, field->bits);
    if (field->map)
        write_map(writer, field);
    else if (field->texture)
        write_texture(writer, field);
    else if (field->pointee)
        g_string_append(writer->out, pointer_text(writer, field->pointee, field->bits));
    else if (number)
        g_string_append_printf(writer->out, "{%s: %s}", sb_type_info(field->type)->name, number);
    else
        g_string_append(writer->out, bits_text(writer->pool, field));
}

/* A parameter that is one field. A mangled name gives a number its type, whichever the experiment's source is. */
static void write_whole(const Writer *writer, const SbParamField *field)
{
    const SbSignature *signature = &writer->split->signature;
    const SbParamType *declared = &signature->params[field->param];
    const char *number = sb_field_is_number(field) ? sb_number_text(writer->pool, field->type, field->bits) : "";
    bool is_pointer = declared->passing == SB_PASSED_POINTER, is_plain_pointer = field->pointee && !field->map;
    if (!number)
        g_string_append_printf(writer->out, "{struct: [%s]}", bits_text(writer->pool, field));
    else if (*number && is_pointer)
        g_string_append(writer->out, "null");
    else if (*number && declared->has_type && g_str_has_prefix(signature->kernel->entry, "_Z"))
        g_string_append(writer->out, number);
    else if (is_plain_pointer &&
             (is_pointer ? declared->has_type && declared->type != buffer_of(writer, field->pointee)->type
                         : declared->passing == SB_PASSED_VALUE))
        g_string_append_printf(writer->out, "{%s: %s}", sb_type_info(is_pointer ? declared->type : SB_U64)->name,
                               pointer_text(writer, field->pointee, field->bits));
    else
        write_field(writer, field);
}

static void write_struct(const Writer *writer, const SbParamField *fields, size_t count)
{
    g_string_append(writer->out, "{struct: [");
    for (size_t i = 0; i < count; i++) {
        bool breaks = i % FIELDS_IN_LINE == 0 || fields[i].described || (i > 0 && fields[i - 1].described);
        g_string_append(writer->out, i == 0 ? "" : breaks ? ",\n                  " : ", ");
        write_field(writer, &fields[i]);
    }
    g_string_append(writer->out, "]}");
}

static void write_arguments(const Writer *writer)
{
    enum { LONGEST_COMMENT = 80 };
    const SbSplitLaunch *split = writer->split;
    g_string_append(writer->out, split->field_count ? "    args:\n" : "");
    for (const SbParamField *first = split->fields, *end; first < split->fields + split->field_count; first = end) {
        for (end = first; end < split->fields + split->field_count && end->param == first->param;)
            end++;
        bool is_struct = split->signature.kernel->params[first->param].kind == SB_PARAM_BYTES && !first->map;
        g_string_append(writer->out, "      - ");
        if (end - first > 1 || is_struct)
            write_struct(writer, first, end - first);
        else
            write_whole(writer, first);
        g_autofree char *type = g_str_to_ascii(split->signature.params[first->param].text, "C");
        g_string_append_printf(writer->out, "   # %.*s\n", LONGEST_COMMENT, g_strdelimit(type, "\t\n\v\f\r", ' '));
    }
}

static void write_dim(GString *out, const char *key, SbDim dim)
{
    if (dim.y == 1 && dim.z == 1)
        g_string_append_printf(out, "    %s: %u\n", key, dim.x);
    else if (dim.x)
        g_string_append_printf(out, "    %s: [%u, %u, %u]\n", key, dim.x, dim.y, dim.z);
}

void sb_write_launch(const SbSplitLaunch *split, const SbCapturedBuffer *buffers, GString *out)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    const SbLaunch *launch = split->captured->launch;
    write_dim(out, "grid", launch->grid);
    write_dim(out, "block", launch->block);
    write_dim(out, "cluster", launch->cluster);
    if (launch->shared)
        g_string_append_printf(out, "    shared: %u\n", launch->shared);
    g_string_append(out, launch->cooperative ? "    cooperative: true\n" : "");
    write_arguments(&(Writer){pool, split, buffers, out});
}
