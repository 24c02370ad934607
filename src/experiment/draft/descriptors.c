/* Guesses a tensor map, a texture or a surface for a parameter, from its type and the instructions that use it. */
#include "experiment/draft/sketch.h"
#include "model/tensor_map.h"

typedef enum { NO_DESCRIPTOR, TENSOR_MAP, TEXTURE, SURFACE } Kind;

/* The first row whose modifier the instruction has applies, and the last if no instruction is known. Every shape has
 * at most ELEMENTS, and each box is small enough to fit most kernels' shared memory. */
typedef struct {
    const char *modifier, *keys;
} Layout;

enum { ELEMENTS = 4096 };

static const Layout tiled_layouts[] = {
    {".1d", "shape: [4096], box: [16]"},
    {".3d", "shape: [16, 16, 16], box: [16, 4, 1]"},
    {".4d", "shape: [16, 16, 4, 4], box: [16, 4, 1, 1]"},
    {".5d", "shape: [16, 4, 4, 4, 4], box: [16, 4, 1, 1, 1]"},
    {NULL, "shape: [64, 64], box: [16, 4]"},
};
static const Layout im2col_layouts[] = {
    {".3d", "shape: [16, 16, 16], im2col: {lower: [0], upper: [0], channels: 16, pixels: 4}"},
    {".5d", "shape: [16, 4, 4, 4, 4], im2col: {lower: [0, 0, 0], upper: [0, 0, 0], channels: 16, pixels: 4}"},
    {NULL, "shape: [16, 16, 4, 4], im2col: {lower: [0, 0], upper: [0, 0], channels: 16, pixels: 4}"},
};
static const Layout image_layouts[] = {
    {".1d", "shape: [4096]"},
    {".3d", "shape: [16, 16, 16]"},
    {".a1d", "shape: [1024], layers: 4"},
    {".a2d", "shape: [32, 32], layers: 4"},
    {".cube", "shape: [16, 16], cube: true"},
    {".acube", "shape: [16, 16], cube: true, layers: 2"},
    {NULL, "shape: [64, 64]"},
};

static const char *choose_layout(const Layout *layouts, const char *use)
{
    while (layouts->modifier && !strstr(use, layouts->modifier))
        layouts++;
    return layouts->keys;
}

static SbParamUsage usage_of(const SbSketch *sketch, size_t index)
{
    return sketch->function ? sb_param_usage(sketch->function, index) : (SbParamUsage){0};
}

static Kind kind_of(const SbSketch *sketch, size_t index)
{
    const SbParamType *type = &sketch->params[index];
    const char *use = usage_of(sketch, index).descriptor_use;
    uint32_t size = sketch->kernel ? sketch->kernel->params[index].size : 0;
    /* A struct that holds a descriptor leads to the instruction too. */
    bool is_whole_handle = size == sizeof(uint64_t) && sketch->kernel->params[index].kind != SB_PARAM_BYTES;
    if (use && strstr(use, ".tensor"))
        return size == SB_TENSOR_MAP_SIZE || is_whole_handle ? TENSOR_MAP : NO_DESCRIPTOR;
    if (use)
        return !is_whole_handle ? NO_DESCRIPTOR : g_str_has_prefix(use, "su") ? SURFACE : TEXTURE;
    if (g_regex_match_simple("^[^<]*\\bCUtensorMap(_st)?\\b", type->text, G_REGEX_RAW, 0))
        return TENSOR_MAP;
    return NO_DESCRIPTOR;
}

bool sb_sketch_is_descriptor(const SbSketch *sketch, size_t index)
{
    return kind_of(sketch, index) != NO_DESCRIPTOR;
}

static void write_map(SbPool *pool, const SbSketch *sketch, size_t index, const char *use, const char *name,
                      GString *buffers, GString *args)
{
    bool by_pointer = sketch->kernel ? sketch->kernel->params[index].size == sizeof(uint64_t)
                                     : sketch->params[index].passing == SB_PASSED_POINTER;
    if (by_pointer)
        g_string_append_printf(buffers, "  %s_map: {type: u8, count: %d}\n", name, SB_TENSOR_MAP_SIZE);
    g_string_append_printf(args, "{tensor_map: {buffer: %s, %s%s}}", name,
                           choose_layout(strstr(use, ".im2col") ? im2col_layouts : tiled_layouts, use),
                           by_pointer ? sb_pool_printf(pool, ", stored_in: %s_map", name) : "");
}

void sb_sketch_descriptor(SbPool *pool, const SbSketch *sketch, size_t index, const char *name, GString *buffers,
                          GString *args)
{
    Kind kind = kind_of(sketch, index);
    SbParamUsage usage = usage_of(sketch, index);
    const char *use = usage.descriptor_use ? usage.descriptor_use : "";
    bool is_output = kind != TEXTURE && (usage.is_written || usage.is_updated);
    /* A fetch ends with the type of its result, and then that of its coordinates. */
    const char *type = kind != TEXTURE          ? "f32"
                       : strstr(use, ".v4.s32") ? "i32"
                       : strstr(use, ".v4.u32") ? "u32"
                                                : "f32";
    const char *init = !usage.is_read && is_output ? "0" : *type == 'f' ? "normal" : "floor(uniform * 100)";
    g_string_append_printf(buffers, "  %s: {type: %s, count: %d, init: %s%s}   # its type and %s are guesses\n", name,
                           type, ELEMENTS, init, is_output ? ", output: true" : "",
                           kind == TENSOR_MAP ? "its map's shape and box" : "shape");
    if (kind == TENSOR_MAP)
        write_map(pool, sketch, index, use, name, buffers, args);
    else if (kind == TEXTURE && strstr(use, ".1d") && g_str_has_suffix(use, ".s32"))
        g_string_append_printf(args, "{texture: {buffer: %s}}", name);
    else
        g_string_append_printf(args, "{%s: {buffer: %s, %s}}", kind == TEXTURE ? "texture" : "surface", name,
                               choose_layout(image_layouts, use));
}
