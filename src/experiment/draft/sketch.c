/* Chooses the kernels of a draft, and the names that launch them. */
#include "experiment/draft/sketch.h"

#include "experiment/compile/layout.h"
#include "experiment/draft/text.h"

static const char *plain_name(SbPool *pool, const char *name)
{
    return sb_pool_printf(pool, "%.*s", (int)strcspn(name, "<("), name);
}

static const char *short_name(SbPool *pool, const char *name)
{
    const char *plain = plain_name(pool, name), *colon = strrchr(plain, ':');
    return colon ? colon + 1 : plain;
}

static SbSketch *find_sketch(SbPool *pool, const SbSketches *sketches, const char *name)
{
    for (size_t i = 0; i < sketches->count; i++)
        if (strcmp(sketches->items[i].family, plain_name(pool, name)) == 0)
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

static bool is_block_size(const char *template_param)
{
    return g_regex_match_simple("block_?(size|dim)|threads|\\b(b|block)$", template_param,
                                G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* A block size in a template of two dimensions is taken for the side of a square. */
static const char *block_argument(const SbSketch *sketch)
{
    return sketch->thread_axes > 1 ? "${block_x}" : "${block}";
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
        g_string_append_printf(name, "%s%s", i ? ", " : "<", is_block ? block_argument(sketch) : arguments[i]);
    }
    if (block && is_free)
        sketch->name = sb_pool_printf(pool, "%s>", name->str);
    else
        sketch->only_block = block;
}

/* CUB and Thrust put the version and the targets in a namespace's name, and their kernels' template arguments are types
 * that only they can spell. The bare name fits every target, if it is the only one; else the symbol has to do. */
static const char *library_name(SbPool *pool, const SbCode *code, const SbKernel *kernel)
{
    const char *name = short_name(pool, sb_source_name(pool, kernel->entry, false));
    for (const SbKernel *other = code->kernels; other < code->kernels + code->kernel_count; other++)
        if (other != kernel && strcmp(short_name(pool, sb_source_name(pool, other->entry, false)), name) == 0)
            return kernel->entry;
    return name;
}

/* `module` is NULL for machine code. */
static SbSketch sketch_kernel(SbPool *pool, const SbUnit *unit, const SbHostCode *host, const SbCode *code,
                              const SbPtxModule *module, const SbKernel *kernel)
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
    sketch.family = plain_name(pool, sketch.name);
    sketch.short_name = short_name(pool, sketch.name);
    sb_sketch_survey(pool, module, host, &sketch);
    if (!declaration && sb_text_matches("^(cub|thrust)::", sketch.name)) {
        sketch.name = library_name(pool, code, kernel);
        /* Their launch bounds come from the policy that also sizes their tiles. */
        sketch.only_block = kernel->max_threads;
    }
    if (declaration && declaration->template_params)
        fit_instance_to_block(pool, declaration->template_params, &sketch);
    return sketch;
}

/* A file may instantiate one template a hundred times. One instance shows the way, and one for floats best. */
static void sketch_compiled(SbPool *pool, const SbUnit *unit, const SbHostCode *host, SbSketches *sketches)
{
    const SbCode *code = &unit->images.items[unit->images.count - 1];
    const SbPtxModule *module = code->is_ptx ? sb_ptx_parse(pool, code, code->path, NULL) : NULL;
    for (size_t i = 0; i < code->kernel_count; i++) {
        const char *name = sb_source_name(pool, code->kernels[i].entry, false);
        SbSketch *earlier = strchr(name, '<') ? find_sketch(pool, sketches, name) : NULL;
        /* CUB adds this one to every file that includes it, to ask the driver for the PTX version. */
        if (sb_text_matches("^cub::.*\\bEmptyKernel<", name) ||
            (earlier &&
             (strstr(sb_source_name(pool, earlier->kernel->entry, false), "<float") || !strstr(name, "<float"))))
            continue;
        SbSketch *sketch = earlier ? earlier : SB_APPEND(pool, sketches->items, sketches->count);
        *sketch = sketch_kernel(pool, unit, host, code, module, &code->kernels[i]);
    }
}

static bool is_type(const char *template_param)
{
    return sb_text_matches("^(class|typename)\\b", template_param);
}

static const char *guess_template_argument(const SbSketch *sketch, const char *param)
{
    if (is_type(param))
        return "float";
    if (g_str_has_prefix(param, "bool"))
        return "false";
    return is_block_size(param) ? block_argument(sketch) : "4";
}

static SbParamType substitute(SbPool *pool, const char *param, const char **template_params, size_t template_count)
{
    for (size_t i = 0; i < template_count; i++) {
        g_auto(GStrv) words = g_strsplit_set(template_params[i], " =", -1);
        if (!is_type(template_params[i]) || !words[1] || !sb_expr_is_name(words[1]))
            continue;
        g_autoptr(GRegex) name = g_regex_new(sb_pool_printf(pool, "\\b%s\\b", words[1]), G_REGEX_RAW, 0, NULL);
        param = sb_pool_own(pool, g_regex_replace_literal(name, param, -1, 0, "float", 0, NULL), g_free);
    }
    SbParamType type = sb_param_type(pool, param, true);
    type.passing = type.passing == SB_PASSED_POINTER ? SB_PASSED_POINTER : SB_PASSED_VALUE;
    return type;
}

static SbSketch sketch_declared(SbPool *pool, const SbHostCode *host, const SbDeclaration *declaration)
{
    size_t count = 0;
    const char **template_params =
        declaration->template_params ? sb_source_split(pool, declaration->template_params, &count) : NULL;
    SbSketch sketch = {
        .family = declaration->name,
        .short_name = short_name(pool, declaration->name),
        .template_params = declaration->template_params,
        .body = declaration->body,
        .params = SB_NEW(pool, SbParamType, declaration->param_count),
        .param_count = declaration->param_count,
    };
    sb_sketch_survey(pool, NULL, host, &sketch);
    g_autoptr(GString) name = g_string_new(declaration->name);
    for (size_t i = 0; i < count && (i == 0 || !strchr(template_params[i], '=')); i++)
        g_string_append_printf(name, "%s%s", i ? ", " : "<", guess_template_argument(&sketch, template_params[i]));
    sketch.name = sb_pool_printf(pool, "%s%s", name->str, count ? ">" : "");
    for (size_t i = 0; i < sketch.param_count; i++)
        sketch.params[i] = substitute(pool, declaration->params[i], template_params, count);
    return sketch;
}

static bool has_unknown_type(const SbSketch *sketch)
{
    for (size_t i = 0; i < sketch->param_count; i++)
        if (!sketch->params[i].has_type)
            return true;
    return false;
}

static const char *instance_name(SbPool *pool, const SbSketch *sketch)
{
    g_autoptr(GString) name = g_string_new(sketch->name);
    g_string_replace(name, "${block}", "256", 0);
    g_string_replace(name, "${block_x}", "16", 0);
    return sb_pool_strdup(pool, name->str);
}

static void take_instance(SbPool *pool, const SbUnit *unit, const SbHostCode *host, const char *symbol,
                          SbSketch *sketch)
{
    const SbCode *code = unit->images.items;
    for (size_t i = 0; symbol && i < code->kernel_count; i++) {
        if (strcmp(code->kernels[i].entry, symbol) != 0)
            continue;
        SbSketch declared = *sketch;
        *sketch = sketch_kernel(pool, unit, host, code, sb_ptx_parse(pool, code, code->path, NULL), &code->kernels[i]);
        sketch->name = declared.name;
        sketch->template_params = declared.template_params;
        sketch->only_block = 0;
    }
}

/* Only the compiler can say what a template's other types are. Returns a unit with those instances, if they compile. */
static const SbUnit *instantiate(SbPool *pool, const SbUnit *unit, const SbHostCode *host, SbSketches *sketches)
{
    SbUnit *wider = SB_NEW(pool, SbUnit, 1);
    wider->request = unit->request;
    for (size_t i = 0; unit->images.count && i < sketches->count; i++)
        if (!sketches->items[i].kernel && has_unknown_type(&sketches->items[i]))
            sb_request_add_template(pool, &wider->request, instance_name(pool, &sketches->items[i]));
    if (wider->request.template_count > 0)
        sb_unit_build(pool, wider);
    if (!wider->images.count || wider->error)
        return unit;
    for (size_t i = 0; i < sketches->count; i++) {
        size_t index = sb_request_template_index(&wider->request, instance_name(pool, &sketches->items[i]));
        if (index < wider->request.template_count)
            take_instance(pool, wider, host, wider->instances[index], &sketches->items[i]);
    }
    return wider;
}

static bool takes_struct(const SbSketch *sketch)
{
    for (size_t i = 0; i < sketch->param_count; i++)
        if (sb_sketch_is_struct(sketch, i) && !sketch->params[i].has_type)
            return true;
    return false;
}

static void add_layouts(SbPool *pool, const SbUnit *unit, SbSketches *sketches)
{
    const SbUnit *described = NULL;
    for (SbSketch *sketch = sketches->items; sketch < sketches->items + sketches->count; sketch++) {
        if (!takes_struct(sketch))
            continue;
        if (!described) {
            SbUnit *debug = sb_unit_add_debug(pool, &(SbUnit){.request = unit->request});
            if (debug)
                sb_unit_build(pool, debug);
            described = debug ? debug : unit;
        }
        if (described->images.count)
            sketch->layouts =
                sb_kernel_layouts(pool, &described->images.items[described->images.count - 1], sketch->kernel);
    }
}

SbSketches sb_sketch_kernels(SbPool *pool, const SbUnit *unit, const SbHostCode *host)
{
    SbSketches sketches = {0};
    if (unit->images.count)
        sketch_compiled(pool, unit, host, &sketches);
    for (size_t i = 0; i < unit->declarations.count; i++) {
        const SbDeclaration *declaration = &unit->declarations.items[i];
        if ((declaration->template_params || !unit->images.count) && !find_sketch(pool, &sketches, declaration->name))
            *SB_APPEND(pool, sketches.items, sketches.count) = sketch_declared(pool, host, declaration);
    }
    add_layouts(pool, instantiate(pool, unit, host, &sketches), &sketches);
    return sketches;
}
