#include "experiment/compile/link.h"

#include <inttypes.h>

#include "experiment/compile/arguments.h"
#include "experiment/compile/clusters.h"
#include "experiment/compile/excerpt.h"
#include "experiment/compile/layout.h"
#include "experiment/spec/suggest.h"

SbLinker sb_linker(SbPool *pool, const SbDevice *device)
{
    return (SbLinker){
        .pool = pool,
        .device = device,
        .scratch = sb_pool_new(),
        .modules = g_hash_table_new(NULL, NULL),
        .signatures = g_hash_table_new(NULL, NULL),
        .excerpts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
}

void sb_linker_clear(SbLinker *linker)
{
    g_hash_table_unref(linker->modules);
    g_hash_table_unref(linker->signatures);
    g_hash_table_unref(linker->excerpts);
    sb_pool_free(linker->scratch);
}

/* NULL for machine code. PTX has been parsed before, so it cannot fail. */
static const SbPtxModule *module_of(const SbLinker *linker, const SbCode *code)
{
    if (code->is_ptx && !g_hash_table_contains(linker->modules, code))
        g_hash_table_insert(linker->modules, (void *)code,
                            (void *)sb_ptx_parse(linker->scratch, code, code->path, NULL));
    return g_hash_table_lookup(linker->modules, code);
}

/* How well a symbol matches a name; the best wins. */
typedef enum { NO_MATCH, WITHOUT_TEMPLATE_ARGUMENTS, WITHOUT_NAMESPACE, EXACT } Match;

/* Without spaces, a leading ::, and the suffixes that the demangler gives numbers. */
static char *squeeze(const char *name)
{
    g_autoptr(GRegex) noise = g_regex_new("\\s|^::|\\b\\d+\\K[ul]+\\b", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(noise, name, -1, 0, "", 0, NULL);
}

static bool ends_with_name(const char *full, const char *name)
{
    return g_str_has_suffix(full, name) &&
           (strlen(full) == strlen(name) || full[strlen(full) - strlen(name) - 1] == ':');
}

static Match match_symbol(SbPool *pool, const char *symbol, const char *name)
{
    g_autofree char *wanted = squeeze(name);
    g_autofree char *full = squeeze(sb_source_name(pool, symbol, g_str_has_suffix(wanted, ")")));
    if (strcmp(symbol, wanted) == 0 || strcmp(full, wanted) == 0)
        return EXACT;
    if (ends_with_name(full, wanted))
        return WITHOUT_NAMESPACE;
    full[strcspn(full, "<")] = '\0';
    return ends_with_name(full, wanted) ? WITHOUT_TEMPLATE_ARGUMENTS : NO_MATCH;
}

static const char *template_form(SbPool *pool, const SbDeclaration *declaration)
{
    return sb_pool_printf(pool, "%s<%s>", declaration->name, declaration->template_params);
}

/* `code` is NULL where only the source is known. */
static const char *kernel_advice(SbPool *pool, const SbUnit *unit, const SbCode *code, const char *name)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autofree char *plain = g_strndup(name, strcspn(name, "< "));
    for (size_t i = 0; code && i < code->kernel_count; i++)
        g_ptr_array_add(names, (void *)sb_source_name(pool, code->kernels[i].entry, false));
    for (size_t i = 0; i < unit->declarations.count; i++) {
        const SbDeclaration *declaration = &unit->declarations.items[i];
        if (declaration->template_params && ends_with_name(declaration->name, plain))
            return sb_pool_printf(pool, "give the template its arguments, in quotes: \"%s\"",
                                  template_form(pool, declaration));
        if (declaration->template_params || !code)
            g_ptr_array_add(
                names, (void *)(declaration->template_params ? template_form(pool, declaration) : declaration->name));
    }
    g_ptr_array_add(names, NULL);
    /* No name is close to the empty one, so that gives the whole list. */
    g_autofree char *nearest = sb_suggest(name, (const char *const *)names->pdata, "kernels");
    g_autofree char *all = sb_suggest("", (const char *const *)names->pdata, "kernels");
    return strcmp(nearest, all) == 0 ? sb_pool_strdup(pool, all) : sb_pool_printf(pool, "%s (%s)", nearest, all);
}

bool sb_link_fail_template(const SbLinker *linker, const SbUnit *unit, SbLocation at)
{
    const char *name = unit->request.templates[unit->bad_template - 1];
    return sb_fail(linker->error, at, "%s has no kernel %s; %s\n%s", unit->request.build->source.path, name,
                   kernel_advice(linker->pool, unit, NULL, name), unit->failure.message);
}

static const char *instance_or_name(const SbUnit *unit, const char *name)
{
    size_t index = sb_request_template_index(&unit->request, name);
    return index < unit->request.template_count && unit->instances[index] ? unit->instances[index] : name;
}

/* Among overloads, the number of arguments decides. */
static bool find_kernel(const SbLinker *linker, const SbUnit *unit, const SbCode *code, SbLaunch *launch)
{
    const char *name = instance_or_name(unit, launch->name);
    g_autoptr(GString) candidates = g_string_new(NULL);
    int best = 0, ties = 0;
    for (size_t i = 0; i < code->kernel_count; i++) {
        const SbKernel *kernel = &code->kernels[i];
        Match match = match_symbol(linker->scratch, kernel->entry, name);
        int score = 2 * (int)match + (kernel->param_count == launch->arguments->count);
        if (match == NO_MATCH || score < best)
            continue;
        ties = score > best ? 1 : ties + 1;
        best = score;
        launch->kernel = (uint32_t)i;
        g_string_append_printf(ties == 1 ? g_string_truncate(candidates, 0) : candidates, "\n    \"%s\"",
                               sb_source_name(linker->pool, kernel->entry, true));
    }
    if (ties == 0)
        return sb_fail(linker->error, launch->at, "%s has no kernel %s; %s", code->path, launch->name,
                       kernel_advice(linker->pool, unit, code, launch->name));
    return ties == 1 || sb_fail(linker->error, launch->at, "%s names several kernels; write one of these:%s",
                                launch->name, candidates->str);
}

/* The advice for a block that comes from the matrix would not help a launch that fixes its own. */
static bool check_fixed_block(const SbLinker *linker, const SbKernel *kernel, const SbLaunch *launch)
{
    const char *block = sb_block_text(linker->pool, launch->block);
    if (kernel->required_block.x && !sb_dim_equal(kernel->required_block, launch->block))
        return sb_fail(linker->error, launch->at, "%s was compiled for a block of %s, but this launch's block is %s",
                       launch->name, sb_block_text(linker->pool, kernel->required_block), block);
    return !kernel->max_threads || sb_dim_volume(launch->block) <= kernel->max_threads ||
           sb_fail(linker->error, launch->at,
                   "the launch bounds of %s allow %u threads in a block, but this launch's block is %s", launch->name,
                   kernel->max_threads, block);
}

static bool check_shape(const SbLinker *linker, const SbKernel *kernel, const SbCell *cell, const SbLaunch *launch)
{
    SbDim required = kernel->required_block, block = launch->block;
    if (!sb_dim_equal(block, cell->block) && !check_fixed_block(linker, kernel, launch))
        return false;
    if (required.x && !sb_dim_equal(required, block))
        return sb_fail(linker->error, launch->at,
                       "%s was compiled for a block of %ux%ux%u, not %ux%ux%u; set blocks: [[%u, %u, %u]], or skip the "
                       "other cells with where: block == %" PRIu64,
                       launch->name, required.x, required.y, required.z, block.x, block.y, block.z, required.x,
                       required.y, required.z, sb_dim_volume(required));
    if (kernel->max_threads && sb_dim_volume(block) > kernel->max_threads)
        return sb_fail(linker->error, launch->at,
                       "the launch bounds of %s allow %u threads in a block, not %" PRIu64
                       "; skip such cells with where: block <= %u",
                       launch->name, kernel->max_threads, sb_dim_volume(block), kernel->max_threads);
    return (uint64_t)kernel->static_shared + launch->shared <= linker->device->shared_limit ||
           sb_fail(linker->error, launch->at,
                   "%s takes %u bytes of static and %u of dynamic shared memory; the limit is %u", launch->name,
                   kernel->static_shared, launch->shared, linker->device->shared_limit);
}

static bool add_layouts(const SbLinker *linker, const SbUnit *unit, const SbCode *code, const SbLaunch *launch,
                        SbSignature *signature)
{
    const SbUnit *debug = unit->debug;
    if (signature->layouts || !sb_launch_names_fields(launch))
        return true;
    if (debug && debug->images.count == 0)
        return sb_fail(linker->error, launch->at,
                       "the names of fields come from compiling %s with -G, which failed: %s", code->path,
                       debug->error ? debug->error->message : debug->failure.message);
    signature->layouts = sb_kernel_layouts(linker->pool, debug ? debug->images.items : code, signature->kernel);
    return true;
}

static bool link_launch(const SbLinker *linker, const SbUnit *unit, const SbCell *cell, SbLaunch *launch)
{
    if (!find_kernel(linker, unit, cell->code, launch))
        return false;
    const SbKernel *kernel = &cell->code->kernels[launch->kernel];
    SbSignature *signature = g_hash_table_lookup(linker->signatures, kernel);
    if (!signature) {
        signature = SB_NEW(linker->pool, SbSignature, 1);
        *signature = sb_signature(linker->pool, unit, cell->code, module_of(linker, cell->code), kernel);
        g_hash_table_insert(linker->signatures, (void *)kernel, signature);
    }
    return add_layouts(linker, unit, cell->code, launch, signature) &&
           sb_arguments_pack(linker->pool, signature, cell, launch, linker->error) &&
           check_shape(linker, kernel, cell, launch) &&
           sb_link_cluster(linker->pool, kernel, cell, launch, linker->error);
}

static bool link_symbol(const SbLinker *linker, const SbCell *cell, SbBuffer *buffer)
{
    const SbCode *code = cell->code;
    const SbVariable *found = NULL;
    Match best = NO_MATCH;
    bool ambiguous = false;
    g_autofree const char **names = g_new0(const char *, code->variable_count + 1);
    for (size_t i = 0; i < code->variable_count; i++) {
        names[i] = sb_source_name(linker->pool, code->variables[i].symbol, false);
        Match match = match_symbol(linker->scratch, code->variables[i].symbol, buffer->symbol);
        ambiguous = match == best || (ambiguous && match < best);
        found = match > best ? &code->variables[i] : found;
        best = MAX(best, match);
    }
    if (!found || ambiguous) {
        g_autofree char *advice = sb_suggest(found ? "" : buffer->symbol, names, "variables");
        return sb_fail(linker->error, buffer->at, "%s has %s __device__ or __constant__ variable %s; %s", code->path,
                       found ? "more than one" : "no", buffer->symbol, advice);
    }
    if (sb_buffer_size(buffer) > found->size)
        return sb_fail(linker->error, buffer->at,
                       "the buffer %s takes %" PRIu64 " bytes, but the variable %s has %" PRIu64, buffer->name,
                       sb_buffer_size(buffer), buffer->symbol, found->size);
    for (const SbBuffer *other = cell->buffers; other < buffer; other++)
        if (other->symbol == found->symbol)
            return sb_fail(linker->error, buffer->at, "the buffers %s and %s are both the variable %s", other->name,
                           buffer->name, buffer->symbol);
    buffer->symbol = found->symbol;
    return true;
}

static const SbCode *excerpt_for(const SbLinker *linker, const SbCell *cell)
{
    const SbPtxModule *module = module_of(linker, cell->code);
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    g_autoptr(GString) key = g_string_new(NULL);
    for (size_t i = 0; i < cell->setup_count + cell->launch_count; i++) {
        const SbPtxFunction *kernel = sb_ptx_kernel(module, cell->code->kernels[sb_cell_launch(cell, i)->kernel].entry);
        if (g_ptr_array_find(kernels, kernel, NULL))
            continue;
        g_ptr_array_add(kernels, (void *)kernel);
        g_string_append_printf(key, "%p ", (const void *)kernel);
    }
    const SbCode *excerpt = g_hash_table_lookup(linker->excerpts, key->str);
    if (!excerpt) {
        excerpt = sb_excerpt(linker->pool, cell->code, module, (const SbPtxFunction **)kernels->pdata, kernels->len);
        g_hash_table_insert(linker->excerpts, g_strdup(key->str), (void *)excerpt);
    }
    return excerpt;
}

static void mark_unused_symbols(const SbLinker *linker, SbCell *cell)
{
    const SbPtxModule *module = module_of(linker, cell->code);
    for (SbBuffer *buffer = cell->buffers; buffer < cell->buffers + cell->buffer_count; buffer++) {
        buffer->symbol_unused = buffer->symbol;
        for (size_t i = 0; buffer->symbol_unused && i < cell->launch_count; i++) {
            const char *entry = cell->code->kernels[cell->launches[i].kernel].entry;
            g_auto(SbPtxReach) reach = sb_ptx_reach(module, sb_ptx_kernel(module, entry));
            for (size_t k = 0; k < module->variable_count; k++)
                if (reach.variables[k] && strcmp(module->variables[k]->name, buffer->symbol) == 0)
                    buffer->symbol_unused = false;
        }
    }
}

static bool same_stored_map(const SbStoredMap *a, const SbStoredMap *b)
{
    return a->home.byte_offset == b->home.byte_offset && a->argument.base.buffer == b->argument.base.buffer &&
           a->argument.base.byte_offset == b->argument.base.byte_offset &&
           sb_tensor_map_equal(&a->argument.map, &b->argument.map);
}

/* All are stored before the run, so two that overlap would not each be there for its own launch. */
static bool check_stored_maps(const SbLinker *linker, const SbCell *cell)
{
    g_autoptr(GPtrArray) earlier = g_ptr_array_new();
    for (size_t i = 0; i < cell->setup_count + cell->launch_count; i++) {
        const SbLaunch *launch = sb_cell_launch(cell, i);
        for (SbStoredMap *map = launch->stored_maps; map < launch->stored_maps + launch->stored_map_count; map++) {
            for (size_t k = 0; k < earlier->len; k++) {
                const SbStoredMap *other = earlier->pdata[k];
                if (other->home.buffer == map->home.buffer && !same_stored_map(map, other) &&
                    ABS(other->home.byte_offset - map->home.byte_offset) < SB_TENSOR_MAP_SIZE)
                    return sb_fail(linker->error, launch->at, "two tensor maps overlap in %s; each takes %d bytes",
                                   cell->buffers[map->home.buffer].name, SB_TENSOR_MAP_SIZE);
            }
            g_ptr_array_add(earlier, map);
        }
    }
    return true;
}

bool sb_link_cell(const SbLinker *linker, const SbUnit *unit, SbCell *cell)
{
    for (size_t i = 0; i < cell->buffer_count; i++)
        if (cell->buffers[i].symbol && !link_symbol(linker, cell, &cell->buffers[i]))
            return false;
    for (size_t i = 0; i < cell->setup_count + cell->launch_count; i++)
        if (!link_launch(linker, unit, cell, sb_cell_launch(cell, i)))
            return false;
    if (cell->code->is_ptx) {
        mark_unused_symbols(linker, cell);
        cell->code = excerpt_for(linker, cell);
    }
    return check_stored_maps(linker, cell);
}
