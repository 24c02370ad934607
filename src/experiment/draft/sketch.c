/* Guesses a launch that stays inside its buffers for the usual shapes of kernel. */
#include "experiment/draft/sketch.h"

#include "experiment/spec/variant.h"

/* One integer parameter is taken for a length, and several for the sides of a matrix or a cube. */
enum { LENGTH = 4096, SIDE = 32, MOST_SIDES = 3 };

typedef struct {
    SbPool *pool;
    const SbSketch *sketch;
    GPtrArray *names; /* one for each parameter, then those that the draft adds */
    const char *sides[MOST_SIDES];
    size_t side_count;
    const char *count;  /* of a buffer */
    const char *extent; /* of the launch: "threads: n" */
    GString *params, *buffers, *args;
} Guess;

const char *sb_yaml_quote(SbPool *pool, const char *text)
{
    if (g_regex_match_simple("^(?!null$)[\\w./][\\w./-]*$", text,
                             G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_DOLLAR_ENDONLY, 0))
        return text;
    g_autoptr(GString) quoted = g_string_new(NULL);
    for (const char *c = text; *c; c++)
        if (g_ascii_iscntrl(*c) || *c == '"' || *c == '\\')
            g_string_append_printf(quoted, "\\x%02x", *c);
        else
            g_string_append_c(quoted, *c);
    return sb_pool_printf(pool, "\"%s\"", quoted->str);
}

static bool matches(const char *pattern, const char *text)
{
    return text && g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static const char *add_name(Guess *guess, const char *name)
{
    while (sb_name_is_reserved(name) || g_ptr_array_find_with_equal_func(guess->names, name, g_str_equal, NULL))
        name = sb_pool_printf(guess->pool, "%s_", name);
    g_ptr_array_add(guess->names, (void *)name);
    return name;
}

static bool is_pointer(const SbParamType *type)
{
    return type->passing != SB_PASSED_VALUE;
}

static bool is_struct(const SbSketch *sketch, size_t index)
{
    const SbParamType *type = &sketch->params[index];
    return !is_pointer(type) &&
           (type->has_type ? type->lanes > 1 : sketch->kernel && sketch->kernel->params[index].kind == SB_PARAM_BYTES);
}

static bool is_size(const SbSketch *sketch, size_t index)
{
    const SbParamType *type = &sketch->params[index];
    bool wide_integer = !sb_type_is_float(type->type) && sb_type_info(type->type)->size > 1;
    return !sb_sketch_is_descriptor(sketch, index) && !is_pointer(type) && !is_struct(sketch, index) &&
           (!type->has_type || wide_integer) && !matches("(?i)offset|start|first|seed", type->name);
}

static void choose_sizes(Guess *guess)
{
    for (size_t i = 0; i < guess->sketch->param_count && guess->side_count < MOST_SIDES; i++)
        if (is_size(guess->sketch, i))
            guess->sides[guess->side_count++] = guess->names->pdata[i];
    if (guess->side_count == 0) {
        guess->sides[guess->side_count++] = add_name(guess, "n");
        g_string_append_printf(guess->params, ", %s: %d", guess->sides[0], LENGTH);
    }
    guess->count = guess->sides[0];
    for (size_t i = 1; i < guess->side_count; i++)
        guess->count = sb_pool_printf(guess->pool, "%s * %s", guess->count, guess->sides[i]);
}

/* Only PTX tells more than `const` does. */
static SbParamUsage usage_of(const SbSketch *sketch, size_t index)
{
    SbParamUsage usage = sketch->function ? sb_param_usage(sketch->function, index)
                                          : (SbParamUsage){.is_read = true, .is_written = true};
    return sketch->params[index].is_const ? (SbParamUsage){.is_read = true} : usage;
}

static SbType element_type(const SbParamType *type, SbParamUsage usage)
{
    if (type->has_type)
        return type->type;
    if (matches("\\bchar\\b", type->text))
        return SB_U8;
    return usage.holds_integers ? SB_U32 : SB_F32;
}

/* A counter or a lock starts at 0, and so does a buffer that is only stored to. Poison would be the better check, but
 * with a guessed count it would report elements that the kernel was never meant to write. */
static const char *init_text(const Guess *guess, const SbParamType *type, SbParamUsage usage)
{
    SbType elements = element_type(type, usage);
    if (usage.is_updated || !usage.is_read)
        return "0";
    if (sb_type_is_float(elements))
        return "normal";
    const char *limit = type->is_bool ? "2" : sb_type_info(elements)->size == 1 ? "100" : guess->sides[0];
    return sb_pool_printf(guess->pool, "floor(uniform * %s)", limit);
}

/* A result per block, as the first pass of a reduction leaves. */
static const char *count_text(const Guess *guess, const SbParamType *type)
{
    const char *threads = sb_pool_printf(guess->pool, "threads: %s", guess->count);
    if (type->name && strcmp(guess->extent, threads) == 0 &&
        matches(sb_pool_printf(guess->pool, "\\b%s\\[blockIdx\\.x\\] ?=[^=]", type->name), guess->sketch->body))
        return sb_pool_printf(guess->pool, "ceil(%s / block)", guess->count);
    return guess->count;
}

static void add_buffer(Guess *guess, size_t index, const char *name, const char *margin)
{
    const SbParamType *type = &guess->sketch->params[index];
    SbParamUsage usage = usage_of(guess->sketch, index);
    const char *lanes = type->lanes > 1 ? sb_pool_printf(guess->pool, "%u * ", type->lanes) : "";
    g_string_append_printf(guess->buffers, "%s  %s: {type: %s, count: %s%s, init: %s%s}%s\n", margin, name,
                           sb_type_info(element_type(type, usage))->name, lanes, count_text(guess, type),
                           init_text(guess, type, usage), usage.is_written || usage.is_updated ? ", output: true" : "",
                           type->has_type ? "" : "   # its type is a guess");
}

static void add_struct(Guess *guess, size_t index)
{
    const SbParamType *type = &guess->sketch->params[index];
    uint32_t size = type->has_type ? 0 : guess->sketch->kernel->params[index].size;
    SbType field = type->has_type ? type->type : size % 4 ? SB_U8 : SB_U32;
    size_t fields = type->has_type ? type->lanes : size / sb_type_info(field)->size;
    g_string_append(guess->args, "{struct: [");
    for (size_t i = 0; i < fields; i++)
        g_string_append_printf(guess->args, "%s{%s: %d}", i ? ", " : "", sb_type_info(field)->name, type->has_type);
    g_string_append(guess->args, "]}");
}

static void add_number(Guess *guess, size_t index, const char *name)
{
    const SbParamType *type = &guess->sketch->params[index];
    if (is_size(guess->sketch, index))
        g_string_append_printf(guess->params, ", %s: %d", name, guess->side_count > 1 ? SIDE : LENGTH);
    else if (type->has_type && sb_type_is_float(type->type))
        g_string_append_printf(guess->params, ", %s: %s", name, matches("(?i)^eps", name) ? "1e-5" : "0.5");
    else
        g_string_append_printf(guess->params, ", %s: 0", name);
}

static void add_parameter(Guess *guess, size_t index, const char *margin)
{
    const char *name = guess->names->pdata[index];
    g_string_append(guess->args, index ? ", " : "");
    if (sb_sketch_is_descriptor(guess->sketch, index)) {
        sb_sketch_descriptor(guess->pool, guess->sketch, index, name, margin, guess->buffers, guess->args);
        return;
    }
    if (is_struct(guess->sketch, index)) {
        add_struct(guess, index);
        return;
    }
    g_string_append(guess->args, name);
    if (is_pointer(&guess->sketch->params[index]))
        add_buffer(guess, index, name, margin);
    else
        add_number(guess, index, name);
}

static const char *blocks_text(SbPool *pool, const SbSketch *sketch)
{
    const SbKernel *kernel = sketch->kernel;
    if (kernel && kernel->required_block.x)
        return sb_pool_printf(pool, "[[%u, %u, %u]]   # the only block that it was compiled for",
                              kernel->required_block.x, kernel->required_block.y, kernel->required_block.z);
    if (sketch->only_block)
        return sb_pool_printf(pool, "[%u]   # as its template argument says", sketch->only_block);
    if (kernel && kernel->max_threads && kernel->max_threads < 256)
        return sb_pool_printf(pool, "[%u]   # the most that its launch bounds allow", kernel->max_threads);
    return matches("threadIdx\\.y", sketch->body) ? "[[8, 8], [16, 16]]" : "[64, 128, 256]";
}

static const char *extent_text(const Guess *guess)
{
    const char *body = guess->sketch->body, *const *sides = guess->sides;
    bool multiplied_by_only_size =
        guess->side_count == 1 &&
        matches(sb_pool_printf(guess->pool, "\\* ?%s\\b|\\b%s ?\\*", sides[0], sides[0]), body);
    /* Triton fixes the block, and gives each one a row or a tile. */
    if (!body && guess->sketch->kernel->required_block.x && guess->side_count > 1)
        return sb_pool_printf(guess->pool, "grid: %s", sides[0]);
    if (guess->side_count > 1 && matches("threadIdx\\.y", body))
        return sb_pool_printf(guess->pool, "threads: [%s, %s]", sides[0], sides[1]);
    /* A kernel that never multiplies the block's index by its size gives each block one row. */
    if (matches("blockIdx\\.x", body) &&
        !matches("(?i)blockIdx\\.x\\)? ?\\*[ (\\d*]*(block|thread|\\d)|(block|thread)[\\w.]* ?\\* ?blockIdx\\.x", body))
        return sb_pool_printf(guess->pool, "grid: %s", multiplied_by_only_size ? "1" : sides[0]);
    if (guess->side_count == 1 || (body && strstr(body, guess->count)))
        return sb_pool_printf(guess->pool, "threads: %s", guess->count);
    return sb_pool_printf(guess->pool, "threads: %s * %s", sides[0], sides[1]);
}

/* With clusters, a grid of one cluster is the one guess that is sure to divide. */
static const char *cluster_extent_text(SbPool *pool, const SbKernel *kernel)
{
    const SbClusterDirectives *clusters = &kernel->clusters;
    SbDim size = clusters->required.x ? clusters->required : (SbDim){clusters->most_blocks == 1 ? 1 : 2, 1, 1};
    const char *text = size.y * size.z > 1 ? sb_pool_printf(pool, "[%u, %u, %u]", size.x, size.y, size.z)
                                           : sb_pool_printf(pool, "%u", size.x);
    return sb_pool_printf(pool, "grid: %s, cluster: %s", text, text);
}

static bool needs_cluster(const SbKernel *kernel)
{
    return kernel && (kernel->clusters.required.x || kernel->clusters.is_explicit || kernel->clusters.most_blocks);
}

/* The target that its instructions need, if a device's own would not do; else NULL. */
static const char *specific_arch(const SbPtxFunction *function)
{
    for (size_t i = 0; function && i < function->instruction_count; i++)
        if (SB_PTX_IS(&function->instructions[i], "wgmma.", "tcgen05."))
            return SB_PTX_IS(&function->instructions[i], "wgmma.") ? "sm_90a" : "sm_100a";
    return NULL;
}

static void write_signature(const SbSketch *sketch, const char *margin, GString *out)
{
    g_string_append_printf(out, "%s# %s(", margin, sketch->name);
    for (size_t i = 0; i < sketch->param_count; i++)
        g_string_append_printf(out, "%s%s", i ? ", " : "", sketch->params[i].text);
    g_string_append(out, ")\n");
    if (sketch->template_params)
        g_string_append_printf(out, "%s# It is a template of <%s>; the arguments below are guesses.\n", margin,
                               sketch->template_params);
}

void sb_sketch_write(SbPool *pool, const SbSketch *sketch, const char *margin, GString *out)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GString) params = g_string_new(NULL), buffers = g_string_new(NULL), args = g_string_new(NULL);
    Guess guess = {.pool = pool, .sketch = sketch, .names = names, .params = params, .buffers = buffers, .args = args};
    for (size_t i = 0; i < sketch->param_count; i++)
        add_name(&guess, sketch->params[i].name ? sketch->params[i].name : sb_pool_printf(pool, "arg%zu", i + 1));
    choose_sizes(&guess);
    guess.extent = needs_cluster(sketch->kernel) ? cluster_extent_text(pool, sketch->kernel) : extent_text(&guess);
    for (size_t i = 0; i < sketch->param_count; i++)
        add_parameter(&guess, i, margin);

    write_signature(sketch, margin, out);
    const char *arch = specific_arch(sketch->function);
    if (arch)
        g_string_append_printf(out, "%sarchs: [%s]\n", margin, arch);
    g_string_append_printf(out, "%sparams: {%s}\n%sblocks: %s\n%sbuffers:\n%s", margin, params->str + strlen(", "),
                           margin, blocks_text(pool, sketch), margin, buffers->str);
    if (!strstr(buffers->str, "output: true"))
        g_string_append_printf(
            out, "%s  # Add an output. For a __device__ variable: {type: f32, count: 1, symbol: NAME, output: true}\n",
            margin);
    g_string_append_printf(out, "%slaunch:\n%s  - {kernel: %s, %s, %sargs: [%s]}\n", margin, margin,
                           sb_yaml_quote(pool, sketch->name), guess.extent,
                           sketch->dynamic_shared ? "shared: 64 * block, " : "", args->str);
}
