#include "experiment/draft/draft.h"

#include "experiment/draft/headers.h"
#include "experiment/draft/sketch.h"
#include "experiment/spec/files.h"

/* New enough for nearly every kernel to be compiled in, and old enough for every toolkit in use. */
#define DRAFT_ARCH "sm_90"

typedef struct {
    SbSketch *items;
    size_t count;
} Sketches;

static const char introduction[] =
    "# A draft by `samebits init`. Sizes, inputs and launch shapes are guesses: make them match your program, then\n"
    "# run `samebits run THIS_FILE`. Buffers that a kernel may write became outputs. Take the init off an output\n"
    "# that the kernel should fill: it then starts as poison, which shows any element left unwritten.\n";

static const char settings[] =
    "runs: 100                  # for each block size and architecture\n"
    "# archs: [sm_80, sm_90]    # compile targets; without this, the device's own\n"
    "# contract: bitwise        # what must hold for exit status 0; without this, tolerance\n"
    "# tolerance: {atol: 1e-6, rtol: 1e-4}   # without this, one is derived and printed\n"
    "# sim: {runs: 10}          # on the simulator; its params can give a smaller size\n\n";

static const char *plain_name(SbPool *pool, const char *name)
{
    return sb_pool_printf(pool, "%.*s", (int)strcspn(name, "<("), name);
}

static SbSketch *find_sketch(SbPool *pool, const Sketches *sketches, const char *name)
{
    for (size_t i = 0; i < sketches->count; i++)
        if (strcmp(plain_name(pool, sketches->items[i].name), plain_name(pool, name)) == 0)
            return &sketches->items[i];
    return NULL;
}

static bool is_overloaded(SbPool *pool, const SbCode *code, const char *name)
{
    size_t uses = 0;
    for (size_t i = 0; i < code->kernel_count; i++)
        uses += strcmp(sb_source_name(pool, code->kernels[i].entry, false), name) == 0;
    return uses > 1;
}

static bool declares_dynamic_shared(const char *body)
{
    return body && strstr(body, "extern __shared__");
}

static bool uses_dynamic_shared(const SbPtxModule *module, const SbPtxFunction *function)
{
    g_auto(SbPtxReach) reach = sb_ptx_reach(module, function);
    for (size_t i = 0; i < module->variable_count; i++)
        if (reach.variables[i] && module->variables[i]->space == SB_SPACE_SHARED && module->variables[i]->is_extern)
            return true;
    return false;
}

static bool is_block_size(const char *template_param)
{
    return g_regex_match_simple("block_?(size|dim)|threads|\\b(b|block)$", template_param,
                                G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* "reduce<float, 512u>" becomes "reduce<float, ${block}>". If another number or an assertion may have to agree with
 * the block, the instance stays, and decides the block. */
static void fit_instance_to_block(SbPool *pool, const char *template_params, SbSketch *sketch)
{
    const char *open = strchr(sketch->name, '<');
    if (!open || !g_str_has_suffix(open, ">"))
        return;
    size_t count, param_count;
    const char **arguments =
        sb_source_split(pool, sb_pool_printf(pool, "%.*s", (int)strlen(open) - 2, open + 1), &count);
    const char **params = sb_source_split(pool, template_params, &param_count);
    g_autoptr(GString) name = g_string_new_len(sketch->name, open - sketch->name);
    bool is_free = !strstr(sketch->body, "static_assert");
    uint32_t block = 0;
    for (size_t i = 0; count == param_count && i < count; i++) {
        uint32_t number = g_ascii_strtoull(arguments[i], NULL, 10);
        bool is_block = number > 0 && is_block_size(params[i]);
        block = is_block ? number : block;
        is_free &= is_block || number == 0;
        g_string_append_printf(name, "%s%s", i ? ", " : "<", is_block ? "${block}" : arguments[i]);
    }
    if (block && is_free)
        sketch->name = sb_pool_printf(pool, "%s>", name->str);
    else
        sketch->only_block = block;
}

/* `module` is NULL for machine code. */
static SbSketch sketch_kernel(SbPool *pool, const SbUnit *unit, const SbCode *code, const SbPtxModule *module,
                              const SbKernel *kernel)
{
    SbSignature signature = sb_signature(pool, unit, code, module, kernel);
    const SbDeclaration *declaration = signature.declaration;
    bool overloaded = is_overloaded(pool, code, sb_source_name(pool, kernel->entry, false));
    SbSketch sketch = {
        .name = sb_source_name(pool, kernel->entry, overloaded),
        .body = declaration ? declaration->body : NULL,
        .params = signature.params,
        .param_count = kernel->param_count - signature.hidden_count,
        .kernel = kernel,
        .function = module ? sb_ptx_kernel(module, kernel->entry) : NULL,
    };
    /* Another instance may use what this one only declares. */
    sketch.dynamic_shared =
        declares_dynamic_shared(sketch.body) || (module && uses_dynamic_shared(module, sketch.function));
    if (declaration && declaration->template_params)
        fit_instance_to_block(pool, declaration->template_params, &sketch);
    return sketch;
}

/* A file may instantiate one template a hundred times. One instance shows the way, and one for floats best. */
static void sketch_compiled(SbPool *pool, const SbUnit *unit, const SbCode *code, Sketches *sketches)
{
    const SbPtxModule *module = code->is_ptx ? sb_ptx_parse(pool, code, code->path, NULL) : NULL;
    for (size_t i = 0; i < code->kernel_count; i++) {
        const char *name = sb_source_name(pool, code->kernels[i].entry, false);
        SbSketch *earlier = strchr(name, '<') ? find_sketch(pool, sketches, name) : NULL;
        if (g_str_has_prefix(name, "cub::") ||
            (earlier && (strstr(earlier->name, "<float") || !strstr(name, "<float"))))
            continue;
        SbSketch *sketch = earlier ? earlier : SB_APPEND(pool, sketches->items, sketches->count);
        *sketch = sketch_kernel(pool, unit, code, module, &code->kernels[i]);
    }
}

static const char *guess_template_argument(const char *param)
{
    if (g_regex_match_simple("^(class|typename)\\b", param, G_REGEX_RAW, 0))
        return "float";
    if (g_str_has_prefix(param, "bool"))
        return "false";
    return is_block_size(param) ? "${block}" : "4";
}

static SbParamType substitute(SbPool *pool, const char *param, const char **template_params, size_t template_count)
{
    for (size_t i = 0; i < template_count; i++) {
        g_auto(GStrv) words = g_strsplit_set(template_params[i], " =", -1);
        if (strcmp(guess_template_argument(template_params[i]), "float") != 0 || !words[1] ||
            !sb_expr_is_name(words[1]))
            continue;
        g_autoptr(GRegex) name = g_regex_new(sb_pool_printf(pool, "\\b%s\\b", words[1]), G_REGEX_RAW, 0, NULL);
        param = sb_pool_own(pool, g_regex_replace_literal(name, param, -1, 0, "float", 0, NULL), g_free);
    }
    SbParamType type = sb_param_type(pool, param, true);
    type.passing = type.passing == SB_PASSED_POINTER ? SB_PASSED_POINTER : SB_PASSED_VALUE;
    return type;
}

static SbSketch sketch_declared(SbPool *pool, const SbDeclaration *declaration)
{
    size_t count = 0;
    const char **template_params =
        declaration->template_params ? sb_source_split(pool, declaration->template_params, &count) : NULL;
    g_autoptr(GString) name = g_string_new(declaration->name);
    for (size_t i = 0; i < count && (i == 0 || !strchr(template_params[i], '=')); i++)
        g_string_append_printf(name, "%s%s", i ? ", " : "<", guess_template_argument(template_params[i]));
    SbSketch sketch = {
        .name = sb_pool_printf(pool, "%s%s", name->str, count ? ">" : ""),
        .template_params = declaration->template_params,
        .body = declaration->body,
        .params = SB_NEW(pool, SbParamType, declaration->param_count),
        .param_count = declaration->param_count,
        .dynamic_shared = declares_dynamic_shared(declaration->body),
    };
    for (size_t i = 0; i < sketch.param_count; i++)
        sketch.params[i] = substitute(pool, declaration->params[i], template_params, count);
    return sketch;
}

static void write_sketches(SbPool *pool, const Sketches *sketches, GString *out)
{
    if (sketches->count == 1) {
        sb_sketch_write(pool, &sketches->items[0], "", out);
        return;
    }
    g_string_append(out,
                    "# One variant for each kernel. Kernels that work together belong in one variant's launch list.\n"
                    "variants:\n");
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < sketches->count; i++) {
        const char *name = plain_name(pool, sketches->items[i].name);
        name = strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
        while (!g_hash_table_add(taken, (void *)name))
            name = sb_pool_printf(pool, "%s_%zu", name, i + 1);
        g_string_append_printf(out, "%s  %s:\n", i ? "\n" : "", sb_yaml_quote(pool, name));
        sb_sketch_write(pool, &sketches->items[i], "    ", out);
    }
}

static void write_failure(const SbUnit *unit, GString *out)
{
    enum { MOST_LINES = 6 };
    g_auto(GStrv) lines = g_strsplit(unit->failure.message, "\n", -1);
    g_string_append(out, "#\n# The source does not compile by itself, so it may need include or options:\n");
    for (size_t i = 0; i < MOST_LINES && lines[i]; i++) {
        for (char *c = lines[i]; *c; c++)
            *c = g_ascii_isprint(*c) ? *c : '?';
        g_string_append_printf(out, "#   %s\n", lines[i]);
    }
}

/* Compiles again for each missing header that the project around the source has. */
static bool build_unit(SbPool *pool, const char *path, SbUnit *unit, GError **error)
{
    enum { MOST_FOLDERS = 8 };
    SbBuild *build = SB_NEW(pool, SbBuild, 1);
    *build = (SbBuild){.source = {path, SB_NOWHERE}, .folder = "."};
    SbRequest request = {
        .build = build, .source = sb_pool_own(pool, g_canonicalize_filename(path, NULL), g_free), .arch = DRAFT_ARCH};
    if (!sb_source_kind(path, SB_NOWHERE, &build->kind, error) ||
        (build->kind == SB_SOURCE_CUDA && !sb_request_choose_tool(pool, &request, (SbTool[2]){0}, error)))
        return false;
    for (;;) {
        *unit = (SbUnit){.request = request};
        sb_unit_build(pool, unit);
        const char *folder = unit->failure.message ? sb_missing_header_folder(pool, path, unit->failure.message) : NULL;
        if (!folder || build->include_count == MOST_FOLDERS)
            return !unit->error || sb_fail(error, SB_NOWHERE, "%s", unit->error->message);
        *SB_APPEND(pool, build->include, build->include_count) = folder;
    }
}

static void write_source(SbPool *pool, const SbBuild *build, GString *out)
{
    const char *path = build->source.path;
    g_string_append_printf(out, "source: %s%s\n", sb_yaml_quote(pool, path),
                           g_path_is_absolute(path) ? "" : "   # from the folder of this file");
    for (size_t i = 0; i < build->include_count; i++)
        g_string_append_printf(out, "%s%s%s", i ? ", " : "include: [", sb_yaml_quote(pool, build->include[i]),
                               i + 1 == build->include_count ? "]\n" : "");
}

char *sb_draft_experiment(const char *source_path, GError **error)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbUnit unit = {0};
    if (!build_unit(pool, source_path, &unit, error))
        return NULL;
    Sketches sketches = {0};
    if (unit.images.count)
        sketch_compiled(pool, &unit, &unit.images.items[unit.images.count - 1], &sketches);
    for (size_t i = 0; i < unit.declarations.count; i++) {
        const SbDeclaration *declaration = &unit.declarations.items[i];
        if ((declaration->template_params || !unit.images.count) && !find_sketch(pool, &sketches, declaration->name))
            *SB_APPEND(pool, sketches.items, sketches.count) = sketch_declared(pool, declaration);
    }
    if (!sketches.count) {
        sb_error_set(error, SB_NOWHERE, "found no kernel in %s%s%s", source_path, unit.failure.message ? "\n" : "",
                     unit.failure.message ? unit.failure.message : "");
        return NULL;
    }

    GString *out = g_string_new(introduction);
    if (unit.failure.message)
        write_failure(&unit, out);
    write_source(pool, unit.request.build, out);
    g_string_append(out, settings);
    write_sketches(pool, &sketches, out);
    return g_string_free(out, false);
}
