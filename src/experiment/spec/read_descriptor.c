/* The arguments that describe a buffer to the hardware: tensor maps, textures and surfaces. */
#include "experiment/spec/descriptor_names.h"
#include "experiment/spec/fields.h"

const char *const sb_tensor_type_names[] = {"u8",       "u16", "u32",       "i32",       "u64",     "i64",
                                            "f16",      "f32", "f64",       "bf16",      "f32_ftz", "tf32",
                                            "tf32_ftz", "u4",  "u4_padded", "u6_padded", NULL};
const char *const sb_swizzle_names[] = {"none",        "32", "64", "128", "128_atom_32", "128_atom_32_flip_8",
                                        "128_atom_64", NULL};
const char *const sb_interleave_names[] = {"none", "16", "32", NULL};
const char *const sb_edge_names[] = {"wrap", "clamp", "mirror", "border", NULL};

static bool field_list(const SbReader *reader, const SbNode *map, const char *key, size_t most, SbExprList *list)
{
    const SbNode *node = sb_node_get(map, key);
    list->count = sb_item_count(node);
    if (list->count > most)
        return sb_fail(reader->error, node->at, "%s has %zu values; the limit is %zu", key, list->count, most);
    for (size_t i = 0; i < list->count; i++)
        if (!sb_read_expr(reader, sb_item(node, i), key, &list->items[i]))
            return false;
    return true;
}

/* A key with two values, the first of which is the default. */
static bool field_either(const SbReader *reader, const SbNode *map, const char *key, const char *kinds,
                         const char *const *choices, bool *is_second)
{
    const SbNode *node = sb_node_get(map, key);
    int choice = 0;
    if (node && !sb_read_choice(reader, node, kinds, choices, &choice))
        return false;
    *is_second = choice;
    return true;
}

/* What starts as one of the names does, but is none, is taken for a misspelt name and not for an expression. */
static bool field_span(const SbReader *reader, const SbNode *map, const char *key, const char *const *names,
                       SbSpanSpec *span)
{
    const SbNode *node = sb_node_get(map, key);
    if (!node)
        return true;
    if (node->text && !g_regex_match_simple("^(none|\\d+[a-wyz_]\\w*)$", node->text, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return sb_read_expr(reader, node, key, &span->bytes);
    return sb_read_choice(reader, node, sb_pool_printf(reader->pool, "%ss", key), names, &span->choice);
}

static bool require(const SbReader *reader, const SbNode *map, const char *what, const char *key)
{
    return sb_item_count(sb_node_get(map, key)) > 0 || sb_fail(reader->error, map->at, "%s needs its %s", what, key);
}

static bool require_count(const SbReader *reader, const SbNode *map, const char *key, size_t wanted, const char *each)
{
    const SbNode *node = sb_node_get(map, key);
    size_t count = sb_item_count(node);
    return !node || count == wanted ||
           sb_fail(reader->error, node->at, "%s has %zu value%s, but this shape needs %zu: one for each %s", key, count,
                   count == 1 ? "" : "s", wanted, each);
}

static bool read_im2col(const SbReader *reader, const SbNode *map, SbTensorMapSpec *spec)
{
    static const char *const keys[] = {"lower", "upper", "channels", "pixels", NULL};
    static const char each[] = "dimension between the channels and the batch";
    /* A rank that is too low is the driver's rule to name. */
    size_t rank = spec->shape.count, most = SB_MOST_TENSOR_RANK - 2;
    return sb_expect_keys(reader, map, "im2col", keys) && require(reader, map, "im2col", "channels") &&
           require(reader, map, "im2col", "pixels") &&
           (rank < 3 || (require_count(reader, map, "lower", rank - 2, each) &&
                         require_count(reader, map, "upper", rank - 2, each))) &&
           field_list(reader, map, "lower", most, &spec->lower) &&
           field_list(reader, map, "upper", most, &spec->upper) &&
           sb_field_expr(reader, map, "channels", &spec->channels) &&
           sb_field_expr(reader, map, "pixels", &spec->pixels);
}

static bool read_dimensions(const SbReader *reader, const SbNode *map, SbTensorMapSpec *spec)
{
    const SbNode *im2col = sb_node_get(map, "im2col");
    if (!im2col == !sb_node_get(map, "box"))
        return sb_fail(reader->error, map->at, "a tensor_map needs either box or im2col%s", im2col ? ", not both" : "");
    if (!field_list(reader, map, "shape", SB_MOST_TENSOR_RANK, &spec->shape))
        return false;
    size_t rank = spec->shape.count;
    return require_count(reader, map, "strides", rank - 1, "dimension but the first") &&
           require_count(reader, map, "box", rank, "dimension") &&
           require_count(reader, map, "element_strides", rank, "dimension") &&
           field_list(reader, map, "strides", rank, &spec->strides) &&
           field_list(reader, map, "box", rank, &spec->box) &&
           field_list(reader, map, "element_strides", rank, &spec->element_strides) &&
           (!im2col || read_im2col(reader, im2col, spec));
}

const SbTensorMapSpec *sb_read_tensor_map(const SbReader *reader, const SbNode *map)
{
    static const char *const keys[] = {"buffer",  "shape",      "strides", "box",  "element_strides", "im2col",
                                       "swizzle", "interleave", "fill",    "type", "stored_in",       NULL};
    SbTensorMapSpec *spec = SB_NEW(reader->pool, SbTensorMapSpec, 1);
    if (!sb_expect_keys(reader, map, "a tensor_map", keys))
        return NULL;
    const SbNode *type = sb_node_get(map, "type");
    spec->type = -1;
    bool is_read =
        require(reader, map, "a tensor_map", "buffer") && require(reader, map, "a tensor_map", "shape") &&
        sb_field_expr(reader, map, "buffer", &spec->buffer) &&
        sb_field_expr(reader, map, "stored_in", &spec->stored_in) && read_dimensions(reader, map, spec) &&
        field_span(reader, map, "swizzle", sb_swizzle_names, &spec->swizzle) &&
        field_span(reader, map, "interleave", sb_interleave_names, &spec->interleave) &&
        field_either(reader, map, "fill", "fills", (const char *[]){"zero", "nan", NULL}, &spec->fills_nan) &&
        (!type || sb_read_choice(reader, type, "types of a tensor_map", sb_tensor_type_names, &spec->type));
    return is_read ? spec : NULL;
}

static bool read_edges(const SbReader *reader, const SbNode *node, SbTextureSpec *spec)
{
    size_t count = sb_item_count(node);
    if (node && count != 1 && count != spec->shape.count)
        return sb_fail(reader->error, node->at, "address has %zu values; give one, or one for each of the %zu axes",
                       count, spec->shape.count);
    for (size_t axis = 0; axis < G_N_ELEMENTS(spec->edges); axis++) {
        int choice = SB_EDGE_CLAMP;
        /* A GPU filters a 1D image along y too, so a border there would show in every value. */
        bool is_given = node && axis < spec->shape.count;
        if (is_given &&
            !sb_read_choice(reader, sb_item(node, MIN(axis, count - 1)), "address modes", sb_edge_names, &choice))
            return false;
        spec->edges[axis] = (SbTextureEdge)choice;
    }
    return true;
}

static bool read_sampling(const SbReader *reader, const SbNode *map, SbTextureSpec *spec)
{
    return read_edges(reader, sb_node_get(map, "address"), spec) &&
           field_list(reader, map, "border", 4, &spec->border) &&
           field_either(reader, map, "filter", "filters", (const char *[]){"point", "linear", NULL},
                        &spec->interpolates) &&
           field_either(reader, map, "read", "read modes", (const char *[]){"element", "normalized", NULL},
                        &spec->normalized_values) &&
           sb_field_flag(reader, map, "normalized", &spec->normalized_coordinates);
}

const SbTextureSpec *sb_read_texture(const SbReader *reader, const SbNode *map, bool is_surface)
{
    static const char *const linear_keys[] = {"buffer", "channels", "count", "read", "shape", NULL};
    static const char *const surface_keys[] = {"buffer", "channels", "shape", "layers", "cube", "pitch", NULL};
    static const char *const array_keys[] = {"buffer", "channels", "shape",  "layers",     "cube", "pitch",
                                             "filter", "address",  "border", "normalized", "read", NULL};
    SbTextureSpec *spec = SB_NEW(reader->pool, SbTextureSpec, 1);
    spec->is_surface = is_surface;
    if (!sb_expect(reader, map, SB_NODE_MAP, is_surface ? "a surface" : "a texture"))
        return NULL;
    bool is_linear = !is_surface && !sb_node_get(map, "shape");
    const char *what = is_surface ? "a surface" : is_linear ? "a texture without a shape" : "a texture";
    bool is_read =
        sb_expect_keys(reader, map, what,
                       is_surface  ? surface_keys
                       : is_linear ? linear_keys
                                   : array_keys) &&
        require(reader, map, what, "buffer") && (is_linear || require(reader, map, what, "shape")) &&
        sb_field_expr(reader, map, "buffer", &spec->buffer) && field_list(reader, map, "shape", 3, &spec->shape) &&
        sb_field_expr(reader, map, "count", &spec->count) && sb_field_expr(reader, map, "layers", &spec->layers) &&
        sb_field_flag(reader, map, "cube", &spec->cube) && sb_field_expr(reader, map, "channels", &spec->channels) &&
        sb_field_expr(reader, map, "pitch", &spec->pitch) && read_sampling(reader, map, spec);
    return is_read ? spec : NULL;
}
