/* Every key of a variant but its launches. */
#include "experiment/spec/fields.h"
#include "experiment/spec/files.h"
#include "experiment/spec/suggest.h"

/* The parser takes the constants in any letter case. */
static bool is_keyword(const char *name)
{
    static const char *const words[] = {"block", "block_x", "block_y", "block_z", "sm_count", "and",
                                        "or",    "not",     "if",      "else",    NULL};
    static const char *const constants[] = {"nan", "inf", "true", "false", "null", NULL};
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return g_strv_contains(words, name) || g_strv_contains(constants, lower);
}

/* A buffer can still take these three, since they count only in `init`. */
bool sb_name_is_reserved(const char *name)
{
    return is_keyword(name) || g_strv_contains((const char *[]){"i", "uniform", "normal", NULL}, name);
}

static bool check_name(const SbReader *reader, const SbNode *key, const char *what, bool reserved)
{
    if (reserved)
        return sb_fail(reader->error, key->at, "'%s' cannot name %s: expressions already give it a meaning", key->text,
                       what);
    if (sb_expr_is_name(key->text))
        return true;
    const char *advice = "use ASCII letters, digits and _";
    if (strpbrk(key->text, ":="))
        advice = "write NAME: VALUE, with a space after the colon";
    else if (g_ascii_isdigit(*key->text))
        advice = "inside {...} a comma splits a value, and numbers take none";
    return sb_fail(reader->error, key->at, "'%s' cannot name %s; %s", key->text, what, advice);
}

static bool read_named(const SbReader *reader, const SbNode *parent, const char *key, SbNamedExprs *named)
{
    const SbNode *map = sb_node_get(parent, key);
    if (!map)
        return true;
    if (!sb_expect(reader, map, SB_NODE_MAP, key))
        return false;
    bool macros = strcmp(key, "defines") == 0;
    for (size_t i = 0; i < map->count; i++) {
        const SbNode *name = map->entries[i].key, *value = map->entries[i].value;
        if (!check_name(reader, name, macros ? "a macro" : "a param", !macros && sb_name_is_reserved(name->text)))
            return false;
        if (value->kind == SB_NODE_NULL && !*value->text)
            return sb_fail(reader->error, name->at, "%s has no value; give one, or null to remove it", name->text);
        if (value->kind == SB_NODE_NULL)
            continue;
        SbNamedExpr *item = SB_APPEND(reader->pool, named->items, named->count);
        item->name = name->text;
        if (!sb_read_expr(reader, value, name->text, &item->value))
            return false;
    }
    return true;
}

static bool add_include(const SbReader *reader, const char *path, SbLocation at, SbVariant *variant)
{
    const char *folder = sb_file_resolve(reader->pool, reader->folder, path);
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return sb_fail(reader->error, at, "the include folder %s does not exist", folder);
    *SB_APPEND(reader->pool, variant->include, variant->include_count) = folder;
    return true;
}

/* Words are split as a shell would, except inside ${...}. */
static bool split_options(const SbReader *reader, const SbNode *node, GPtrArray *words)
{
    if (!sb_expect(reader, node, SB_NODE_SCALAR, "an option"))
        return false;
    if (!*node->text)
        return true;
    g_autoptr(GRegex) values = g_regex_new("\\$\\{[^}]*\\}", 0, 0, NULL);
    g_autofree char *quoted = g_regex_replace(values, node->text, -1, 0, "'\\0'", 0, NULL);
    g_auto(GStrv) parts = NULL;
    if (!g_shell_parse_argv(quoted, NULL, &parts, NULL))
        return sb_fail(reader->error, node->at, "the option '%s' is blank or has an unclosed quote", node->text);
    for (char **part = parts; *part; part++)
        g_ptr_array_add(words, g_strdup(*part));
    return true;
}

static bool read_options(const SbReader *reader, const SbNode *list, SbVariant *variant)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < sb_item_count(list); i++)
        if (!split_options(reader, sb_item(list, i), words))
            return false;
    for (size_t i = 0; list && i < words->len; i++) {
        const char *word = words->pdata[i];
        if (g_str_has_prefix(word, "-I")) {
            const char *path = !word[2] && i + 1 < words->len ? words->pdata[++i] : word + 2;
            if (!add_include(reader, path, list->at, variant))
                return false;
        } else if (!sb_read_template(reader, word, list->at,
                                     SB_APPEND(reader->pool, variant->options, variant->option_count)))
            return false;
    }
    return true;
}

static bool read_build(const SbReader *reader, const SbNode *map, SbVariant *variant)
{
    const SbNode *source = sb_node_get(map, "source"), *compiler = sb_node_get(map, "compiler");
    if (!source)
        return sb_fail(reader->error, variant->at, "no source; name a .cu, .ptx, .cubin or .fatbin file");
    if (!sb_read_file(reader, source, "source", &variant->source) ||
        !sb_source_kind(variant->source.path, source->at, &variant->source_kind, reader->error))
        return false;
    int choice = -1;
    if (compiler && !sb_read_choice(reader, compiler, "compilers", (const char *[]){"nvcc", "nvrtc", NULL}, &choice))
        return false;
    variant->compiler = (SbCompiler)(SB_COMPILER_NVCC + choice);

    const SbNode *include = sb_node_get(map, "include");
    for (size_t i = 0; i < sb_item_count(include); i++) {
        const SbNode *item = sb_item(include, i);
        if (!sb_expect(reader, item, SB_NODE_SCALAR, "an include folder") ||
            !add_include(reader, item->text, item->at, variant))
            return false;
    }
    return read_options(reader, sb_node_get(map, "options"), variant) &&
           sb_read_compile_commands(reader, sb_node_get(map, "compile_commands"), variant) &&
           read_named(reader, map, "defines", &variant->defines);
}

static bool read_matrix(const SbReader *reader, const SbNode *map, SbVariant *variant)
{
    const SbNode *blocks = sb_node_get(map, "blocks"), *archs = sb_node_get(map, "archs");
    variant->block_count = sb_item_count(blocks);
    variant->arch_count = sb_item_count(archs);
    if (blocks && !variant->block_count)
        return sb_fail(reader->error, blocks->at, "blocks is empty, so no cell could run");
    if (archs && !variant->arch_count)
        return sb_fail(reader->error, archs->at, "archs is empty, so no cell could run");
    variant->blocks = SB_NEW(reader->pool, SbDimSpec, variant->block_count);
    variant->archs = SB_NEW(reader->pool, SbArch, variant->arch_count);
    for (size_t i = 0; i < variant->block_count; i++)
        if (!sb_read_dim(reader, sb_item(blocks, i), "a block", &variant->blocks[i]))
            return false;
    for (size_t i = 0; i < variant->arch_count; i++) {
        const SbNode *arch = sb_item(archs, i);
        if (!sb_expect(reader, arch, SB_NODE_SCALAR, "an architecture") ||
            !sb_arch_parse(reader->pool, arch->text, arch->at, &variant->archs[i], reader->error))
            return false;
    }
    return sb_field_expr(reader, map, "runs", &variant->runs) && sb_field_expr(reader, map, "seed", &variant->seed) &&
           sb_field_expr(reader, map, "where", &variant->where) &&
           sb_field_expr(reader, map, "timeout", &variant->timeout);
}

static bool read_tolerance(const SbReader *reader, const SbNode *parent, const SbToleranceSpec **result)
{
    const SbNode *map = sb_node_get(parent, "tolerance");
    if (!map)
        return true;
    SbToleranceSpec *tolerance = SB_NEW(reader->pool, SbToleranceSpec, 1);
    *result = tolerance;
    if (map->kind != SB_NODE_MAP || map->count == 0)
        return sb_fail(reader->error, map->at, "a tolerance gives atol, rtol or ulp: {atol: 1e-6, rtol: 1e-4}");
    return sb_expect_keys(reader, map, "a tolerance", (const char *[]){"atol", "rtol", "ulp", NULL}) &&
           sb_field_expr(reader, map, "atol", &tolerance->atol) &&
           sb_field_expr(reader, map, "rtol", &tolerance->rtol) && sb_field_expr(reader, map, "ulp", &tolerance->ulp);
}

static bool read_output(const SbReader *reader, const SbNode *map, SbBufferSpec *buffer)
{
    const SbNode *output = sb_node_get(map, "output"), *order = sb_node_get(map, "order");
    int choice = 0;
    if (order && !sb_read_choice(reader, order, "orders", (const char *[]){"fixed", "any", NULL}, &choice))
        return false;
    buffer->any_order = choice == 1;
    if (!output || output->kind != SB_NODE_MAP)
        return sb_field_flag(reader, map, "output", &buffer->output);
    buffer->output = true;
    if (sb_node_get(output, "each") && !sb_node_get(output, "length"))
        return sb_fail(reader->error, output->at, "each goes with length");
    return sb_expect_keys(reader, output, "output", (const char *[]){"count", "offset", "length", "each", NULL}) &&
           sb_field_expr(reader, output, "length", &buffer->length) &&
           sb_field_expr(reader, output, "each", &buffer->each) &&
           sb_field_expr(reader, output, "offset", &buffer->output_offset) &&
           sb_field_expr(reader, output, "count", &buffer->output_count);
}

static bool read_pointers(const SbReader *reader, const SbNode *node, SbBufferSpec *buffer)
{
    bool has_offsets = node && node->kind == SB_NODE_MAP;
    for (size_t i = 0; i < (has_offsets ? node->count : sb_item_count(node)); i++) {
        const SbNode *target = has_offsets ? node->entries[i].value : sb_item(node, i);
        SbHeldPointerSpec *pointer = SB_APPEND(reader->pool, buffer->pointers, buffer->pointer_count);
        *pointer = (SbHeldPointerSpec){0};
        if ((has_offsets && !sb_read_expr(reader, node->entries[i].key, "the offset of a pointer", &pointer->offset)) ||
            !sb_read_expr(reader, target, "a pointer", &pointer->target))
            return false;
    }
    return true;
}

static bool read_buffer(const SbReader *reader, SbEntry entry, SbBufferSpec *buffer)
{
    static const char *const keys[] = {"type",  "count",  "init",      "file",     "output",
                                       "order", "symbol", "tolerance", "pointers", NULL};
    const SbNode *map = entry.value, *type = sb_node_get(map, "type"), *file = sb_node_get(map, "file");
    *buffer = (SbBufferSpec){.name = entry.key->text, .at = entry.key->at, .has_type = type != NULL};
    if (!check_name(reader, entry.key, "a buffer", is_keyword(buffer->name)) ||
        !sb_expect_keys(reader, map, sb_pool_printf(reader->pool, "the buffer %s", buffer->name), keys) ||
        (type && !sb_read_type(reader, type, &buffer->type)) ||
        (file && !sb_read_file(reader, file, "file", &buffer->file)) ||
        !sb_field_expr(reader, map, "count", &buffer->count) || !sb_field_expr(reader, map, "init", &buffer->init) ||
        !sb_field_text(reader, map, "symbol", &buffer->symbol) || !read_output(reader, map, buffer) ||
        !read_tolerance(reader, map, &buffer->tolerance) ||
        !read_pointers(reader, sb_node_get(map, "pointers"), buffer))
        return false;
    if (file && buffer->init)
        return sb_fail(reader->error, buffer->at, "the buffer %s has both init and file; keep one", buffer->name);
    if (!file && (!type || !buffer->count))
        return sb_fail(reader->error, buffer->at, "the buffer %s needs a %s", buffer->name, type ? "count" : "type");
    return true;
}

static bool read_buffers(const SbReader *reader, const SbNode *parent, SbVariant *variant)
{
    const SbNode *map = sb_node_get(parent, "buffers");
    if (map && !sb_expect(reader, map, SB_NODE_MAP, "buffers"))
        return false;
    for (size_t i = 0; map && i < map->count; i++) {
        SbEntry entry = map->entries[i];
        if (entry.value->kind == SB_NODE_NULL && *entry.value->text)
            continue;
        if (sb_node_get(sb_node_get(parent, "params"), entry.key->text))
            return sb_fail(reader->error, entry.key->at, "%s names both a buffer and a param", entry.key->text);
        if (!read_buffer(reader, entry, SB_APPEND(reader->pool, variant->buffers, variant->buffer_count)))
            return false;
    }
    return true;
}

static bool read_expected(const SbReader *reader, SbEntry entry, SbVariant *variant)
{
    g_autofree const char **outputs = g_new0(const char *, variant->buffer_count + 1);
    for (size_t i = 0, count = 0; i < variant->buffer_count; i++) {
        SbBufferSpec *buffer = &variant->buffers[i];
        if (!buffer->output)
            continue;
        if (strcmp(buffer->name, entry.key->text) == 0)
            return sb_read_file(reader, entry.value, "a reference file", &buffer->expected);
        outputs[count++] = buffer->name;
    }
    g_autofree char *advice = sb_suggest(entry.key->text, outputs, "outputs");
    return sb_fail(reader->error, entry.key->at, "'%s' is not an output of the variant %s; %s", entry.key->text,
                   variant->name, advice);
}

static bool read_reference(const SbReader *reader, const SbNode *map, SbVariant *variant)
{
    if (!map)
        return true;
    if (!sb_expect_keys(reader, map, "reference", (const char *[]){"launch", "files", NULL}) ||
        !sb_read_launches(reader, sb_node_get(map, "launch"), &variant->reference))
        return false;
    const SbNode *files = sb_node_get(map, "files");
    if (files && !sb_expect(reader, files, SB_NODE_MAP, "files"))
        return false;
    size_t file_count = files ? files->count : 0;
    if (!file_count && !variant->reference.count)
        return sb_fail(reader->error, map->at, "reference needs launch or files");
    for (size_t i = 0; i < file_count; i++)
        if (!read_expected(reader, files->entries[i], variant))
            return false;
    return true;
}

static bool read_contracts(const SbReader *reader, const SbNode *list, SbPolicy *policy)
{
    const char *names[SB_CONTRACT_COUNT + 2] = {[SB_CONTRACT_COUNT] = "none"};
    memcpy(names, sb_contract_names, sizeof sb_contract_names);
    policy->required[SB_CONTRACT_TOLERANCE] = !list;
    if (!list)
        return true;
    if (sb_item_count(list) == 0)
        return sb_fail(reader->error, list->at, "contract is empty; write none to only report");
    for (size_t i = 0; i < sb_item_count(list); i++) {
        int choice = 0;
        if (!sb_read_choice(reader, sb_item(list, i), "contracts", names, &choice))
            return false;
        if (choice < SB_CONTRACT_COUNT)
            policy->required[choice] = true;
        else if (sb_item_count(list) > 1)
            return sb_fail(reader->error, list->at, "the contract none cannot stand with another");
    }
    return true;
}

static bool read_waiver(const SbReader *reader, const SbNode *map, SbWaiver *waiver)
{
    const char *causes[SB_CAUSE_COUNT + 1] = {0}, *line = NULL;
    memcpy(causes, sb_cause_names, sizeof sb_cause_names);
    if (!sb_expect_keys(reader, map, "a waiver", (const char *[]){"cause", "file", "line", "reason", NULL}) ||
        !sb_field_text(reader, map, "file", &waiver->file) || !sb_field_text(reader, map, "line", &line) ||
        !sb_field_text(reader, map, "reason", &waiver->reason))
        return false;
    const SbNode *cause = sb_node_get(map, "cause");
    if (!cause || !waiver->reason)
        return sb_fail(reader->error, map->at, "a waiver needs a %s", cause ? "reason" : "cause");
    int choice = 0;
    guint64 number = 0;
    if (!sb_read_choice(reader, cause, "causes", causes, &choice))
        return false;
    if (line && !g_ascii_string_to_unsigned(line, 10, 1, INT_MAX, &number, NULL))
        return sb_fail(reader->error, map->at, "line is '%s'; give a line number", line);
    waiver->cause = (SbCause)choice;
    waiver->line = (int)number;
    /* A site is matched by the end of its path, where the steps from the experiment's folder do not appear. */
    while (waiver->file && (g_str_has_prefix(waiver->file, "./") || g_str_has_prefix(waiver->file, "../")))
        waiver->file = strchr(waiver->file, '/') + 1;
    return true;
}

static bool read_policy(const SbReader *reader, const SbNode *map, SbPolicy *policy)
{
    const SbNode *allow = sb_node_get(map, "allow");
    for (size_t i = 0; i < sb_item_count(allow); i++)
        if (!read_waiver(reader, sb_item(allow, i), SB_APPEND(reader->pool, policy->waivers, policy->waiver_count)))
            return false;
    return read_contracts(reader, sb_node_get(map, "contract"), policy);
}

static bool read_sim(const SbReader *reader, const SbNode *map, SbVariant *variant)
{
    return !map || (sb_expect_keys(reader, map, "sim", (const char *[]){"params", "runs", NULL}) &&
                    read_named(reader, map, "params", &variant->sim_params) &&
                    sb_field_expr(reader, map, "runs", &variant->sim_runs));
}

bool sb_read_variant(const SbReader *reader, const SbNode *map, SbVariant *variant)
{
    if (!read_build(reader, map, variant) || !read_named(reader, map, "params", &variant->params) ||
        !read_matrix(reader, map, variant) || !sb_read_sweeps(reader, sb_node_get(map, "sweep"), variant) ||
        !read_buffers(reader, map, variant) || !sb_read_launches(reader, sb_node_get(map, "setup"), &variant->setup) ||
        !sb_read_launches(reader, sb_node_get(map, "launch"), &variant->launches) ||
        !read_reference(reader, sb_node_get(map, "reference"), variant) ||
        !read_tolerance(reader, map, &variant->tolerance) || !read_policy(reader, map, &variant->policy) ||
        !read_sim(reader, sb_node_get(map, "sim"), variant))
        return false;
    return variant->launches.count > 0 ||
           sb_fail(reader->error, variant->at, "the variant %s has no launch", variant->name);
}
