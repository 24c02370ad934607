#include "draft/draft.h"

#include "draft/sketch.h"
#include "spec/files.h"

/* New enough for nearly every kernel to be compiled in, and old enough for every toolkit in use. */
#define DRAFT_ARCH "sm_90"

typedef struct {
    SbSketch *items;
    size_t count;
} Sketches;

static const char introduction[] =
    "# A draft by `samebits init`. Sizes, inputs and launch shapes are guesses: make them match your program, then\n"
    "# run `samebits run THIS_FILE`. Pointers to const became inputs, and the others outputs. Take the init off an\n"
    "# output that the kernel should fill: it then starts as poison, which shows any element left unwritten.\n";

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

static bool has_sketch(SbPool *pool, const Sketches *sketches, const char *name)
{
    for (size_t i = 0; i < sketches->count; i++)
        if (strcmp(plain_name(pool, sketches->items[i].name), plain_name(pool, name)) == 0)
            return true;
    return false;
}

static bool is_overloaded(SbPool *pool, const SbCode *code, const char *name)
{
    size_t uses = 0;
    for (size_t i = 0; i < code->kernel_count; i++)
        uses += strcmp(sb_source_name(pool, code->kernels[i].entry, false), name) == 0;
    return uses > 1;
}

static bool declares_dynamic_shared(const SbCode *code, const char *body)
{
    if (body && strstr(body, "extern __shared__"))
        return true;
    return code && code->is_ptx && (!body || !strstr(body, "__shared__")) &&
           strstr(g_bytes_get_data(code->image, NULL), ".extern .shared");
}

/* A file may instantiate one template a hundred times; the first instance shows the way. */
static void sketch_compiled(SbPool *pool, const SbUnit *unit, const SbCode *code, Sketches *sketches)
{
    for (size_t i = 0; i < code->kernel_count; i++) {
        const SbKernel *kernel = &code->kernels[i];
        const char *name = sb_source_name(pool, kernel->entry, false);
        if (g_str_has_prefix(name, "cub::") || (strchr(name, '<') && has_sketch(pool, sketches, name)))
            continue;
        SbSignature signature = sb_signature(pool, unit, code, kernel);
        const char *body = signature.declaration ? signature.declaration->body : NULL;
        *SB_APPEND(pool, sketches->items, sketches->count) = (SbSketch){
            .name = sb_source_name(pool, kernel->entry, is_overloaded(pool, code, name)),
            .body = body,
            .params = signature.params,
            .param_count = kernel->param_count - signature.hidden_count,
            .kernel = kernel,
            .dynamic_shared = declares_dynamic_shared(code, body),
        };
    }
}

static const char *guess_template_argument(const char *param)
{
    if (g_regex_match_simple("^(class|typename)\\b", param, G_REGEX_RAW, 0))
        return "float";
    if (g_str_has_prefix(param, "bool"))
        return "false";
    return g_regex_match_simple("block|threads|\\bB$", param, G_REGEX_RAW | G_REGEX_CASELESS, 0) ? "${block}" : "4";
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
        .dynamic_shared = declares_dynamic_shared(NULL, declaration->body),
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

static bool build_unit(SbPool *pool, const char *path, SbUnit *unit, GError **error)
{
    SbBuild *build = SB_NEW(pool, SbBuild, 1);
    *build = (SbBuild){.source = {path, SB_NOWHERE}, .folder = "."};
    unit->request = (SbRequest){
        .build = build, .source = sb_pool_own(pool, g_canonicalize_filename(path, NULL), g_free), .arch = DRAFT_ARCH};
    if (!sb_source_kind(path, SB_NOWHERE, &build->kind, error) ||
        (build->kind == SB_SOURCE_CUDA && !sb_request_choose_tool(pool, &unit->request, (SbTool[2]){0}, error)))
        return false;
    sb_unit_build(pool, unit);
    return !unit->error || sb_fail(error, SB_NOWHERE, "%s", unit->error->message);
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
        if ((declaration->template_params || !unit.images.count) && !has_sketch(pool, &sketches, declaration->name))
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
    g_string_append_printf(out, "source: %s%s\n%s", sb_yaml_quote(pool, source_path),
                           g_path_is_absolute(source_path) ? "" : "   # from the folder of this file", settings);
    write_sketches(pool, &sketches, out);
    return g_string_free(out, false);
}
