/* Loads a file, and merges each variant with the top level. */
#include "experiment/spec/experiment.h"

#include "experiment/spec/fields.h"
#include "experiment/spec/files.h"
#include "experiment/spec/suggest.h"

enum { LARGEST_FILE = 1 << 20, MOST_VARIANTS = 1000, MOST_INHERITED = 1000000 };

struct SbExperiment {
    SbPool *pool;
    const char *path, *name;
    SbDigest digest;
    SbVariant *variants;
    size_t variant_count;
};

/* A variant takes all but the first two. */
static const char *const keys[] = {
    "name",      "variants", "source", "compiler", "options",          "include", "defines", "params", "runs",
    "blocks",    "archs",    "seed",   "where",    "buffers",          "launch",  "setup",   "allow",  "reference",
    "tolerance", "contract", "sim",    "timeout",  "compile_commands", "sweep",   NULL,
};
enum { TOP_ONLY_KEY_COUNT = 2 };

typedef enum { IN_VARIANT, IN_NAMES, IN_BUFFERS, IN_BUFFER } Level;

static const SbNode *merge(SbPool *pool, const SbNode *base, const SbNode *over, Level level);

static const SbNode *merge_value(SbPool *pool, const SbNode *base, SbEntry over, Level level)
{
    const char *key = over.key->text;
    if (base->kind != SB_NODE_MAP || over.value->kind != SB_NODE_MAP)
        return over.value;
    if (level == IN_BUFFERS)
        return merge(pool, base, over.value, IN_BUFFER);
    if (level == IN_VARIANT && strcmp(key, "buffers") == 0)
        return merge(pool, base, over.value, IN_BUFFERS);
    if (level == IN_VARIANT && (strcmp(key, "params") == 0 || strcmp(key, "defines") == 0))
        return merge(pool, base, over.value, IN_NAMES);
    return over.value;
}

/* A buffer has one kind of contents, so either of `init` and `file` replaces the other. */
static bool is_displaced(const char *key, const SbNode *over)
{
    return (strcmp(key, "init") == 0 && sb_node_get(over, "file")) ||
           (strcmp(key, "file") == 0 && sb_node_get(over, "init"));
}

static const SbNode *merge(SbPool *pool, const SbNode *base, const SbNode *over, Level level)
{
    SbNode *merged = SB_NEW(pool, SbNode, 1);
    *merged = (SbNode){.kind = SB_NODE_MAP, .at = over->at, .flow = over->flow, .weight = base->weight + over->weight};
    for (size_t i = 0; i < base->count; i++)
        if (level != IN_BUFFER || !is_displaced(base->entries[i].key->text, over))
            *SB_APPEND(pool, merged->entries, merged->count) = base->entries[i];
    for (size_t i = 0; i < over->count; i++) {
        SbEntry entry = over->entries[i], *old = sb_node_find(merged, entry.key->text);
        if (old)
            *old = (SbEntry){entry.key, merge_value(pool, old->value, entry, level)};
        else
            *SB_APPEND(pool, merged->entries, merged->count) = entry;
    }
    return merged;
}

static bool add_variant(SbExperiment *experiment, const SbReader *reader, const SbNode *map, const char *name,
                        SbLocation at)
{
    SbVariant *variant = SB_APPEND(experiment->pool, experiment->variants, experiment->variant_count);
    *variant = (SbVariant){.name = name, .at = at};
    for (size_t i = 0; i < map->count; i++)
        if (!g_strv_contains((const char *[]){"variants", "blocks", "archs", "sweep", NULL}, map->entries[i].key->text))
            variant->weight += map->entries[i].value->weight;
    return sb_read_variant(reader, map, variant);
}

static bool read_variants(SbExperiment *experiment, const SbReader *reader, const SbNode *root)
{
    const SbNode *variants = sb_node_get(root, "variants");
    if (!variants)
        return add_variant(experiment, reader, root, "default", root->at);
    if (!sb_expect(reader, variants, SB_NODE_MAP, "variants"))
        return false;
    if (variants->count < 1 || variants->count > MOST_VARIANTS)
        return sb_fail(reader->error, variants->at, "there are %zu variants; give 1 to %d", variants->count,
                       MOST_VARIANTS);
    if (variants->count * (root->weight - variants->weight) > MOST_INHERITED)
        return sb_fail(reader->error, variants->at, "the variants inherit more than %d values in all", MOST_INHERITED);
    for (size_t i = 0; i < variants->count; i++) {
        const SbNode *name = variants->entries[i].key, *own = variants->entries[i].value, *map = root;
        if (!*name->text)
            return sb_fail(reader->error, name->at, "a variant needs a name");
        if (own->kind != SB_NODE_NULL) {
            const char *what = sb_pool_printf(reader->pool, "the variant %s", name->text);
            if (!sb_expect_keys(reader, own, what, keys + TOP_ONLY_KEY_COUNT))
                return false;
            map = merge(reader->pool, root, own, IN_VARIANT);
        }
        if (!add_variant(experiment, reader, map, name->text, name->at))
            return false;
    }
    return true;
}

/* A misspelt one would leave the simulator with the full size. */
static bool check_sim_params(const SbExperiment *experiment, const SbVariant *variant, GError **error)
{
    for (size_t i = 0; i < variant->sim_params.count; i++) {
        const SbNamedExpr *param = &variant->sim_params.items[i];
        if (sb_experiment_has_param(experiment, param->name))
            continue;
        g_autofree const char **known = g_new0(const char *, variant->params.count + 1);
        for (size_t k = 0; k < variant->params.count; k++)
            known[k] = variant->params.items[k].name;
        g_autofree char *advice = sb_suggest(param->name, known, "params");
        return sb_fail(error, param->value->at, "sim sets '%s', which is not a param; %s", param->name, advice);
    }
    return true;
}

static const char *default_name(SbPool *pool, const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL), *folder = g_path_get_dirname(absolute);
    g_autofree char *stem = g_path_get_basename(absolute);
    char *dot = strrchr(stem, '.');
    if (dot && dot != stem)
        *dot = '\0';
    bool generic = g_ascii_strcasecmp(stem, "experiment") == 0;
    return sb_pool_own(pool, generic ? g_filename_display_basename(folder) : g_filename_display_name(stem), g_free);
}

/* Without `given`, it reads the file. */
static bool load(SbExperiment *experiment, GBytes *given, GError **error)
{
    SbPool *pool = experiment->pool;
    SbSourceKind kind;
    if (sb_source_kind(experiment->path, SB_NOWHERE, &kind, NULL))
        return sb_fail(error, SB_NOWHERE, "%s is code, not an experiment; `samebits init` drafts one from it",
                       experiment->path);
    g_autoptr(GBytes) text =
        given ? g_bytes_ref(given) : sb_file_read(experiment->path, SB_NOWHERE, LARGEST_FILE, error);
    const SbNode *root = text ? sb_node_parse(pool, experiment->path, text, error) : NULL;
    if (!root)
        return false;
    experiment->digest = sb_digest(g_bytes_get_data(text, NULL), g_bytes_get_size(text));
    experiment->name = default_name(pool, experiment->path);

    g_autofree char *folder = g_path_get_dirname(experiment->path);
    g_autoptr(GHashTable) known_flags = g_hash_table_new(g_str_hash, g_str_equal);
    SbReader reader = {pool, folder, error, known_flags};
    if (!sb_expect_keys(&reader, root, "an experiment", keys) ||
        !sb_field_text(&reader, root, "name", &experiment->name) || !read_variants(experiment, &reader, root))
        return false;
    for (size_t i = 0; i < experiment->variant_count; i++) {
        experiment->variants[i].weight *= experiment->variant_count;
        if (!check_sim_params(experiment, &experiment->variants[i], error))
            return false;
    }
    return true;
}

SbExperiment *sb_experiment_parse(const char *path, GBytes *text, GError **error)
{
    g_autoptr(SbExperiment) experiment = g_new0(SbExperiment, 1);
    experiment->pool = sb_pool_new();
    experiment->path = sb_file_resolve(experiment->pool, ".", path);
    return load(experiment, text, error) ? g_steal_pointer(&experiment) : NULL;
}

SbExperiment *sb_experiment_load(const char *path, GError **error)
{
    return sb_experiment_parse(path, NULL, error);
}

void sb_experiment_free(SbExperiment *experiment)
{
    sb_pool_free(experiment->pool);
    g_free(experiment);
}

const char *sb_experiment_name(const SbExperiment *experiment)
{
    return experiment->name;
}

const char *sb_experiment_path(const SbExperiment *experiment)
{
    return experiment->path;
}

SbDigest sb_experiment_digest(const SbExperiment *experiment)
{
    return experiment->digest;
}

size_t sb_experiment_variant_count(const SbExperiment *experiment)
{
    return experiment->variant_count;
}

const SbVariant *sb_experiment_variant(const SbExperiment *experiment, size_t variant)
{
    g_assert(variant < experiment->variant_count);
    return &experiment->variants[variant];
}

const char *sb_experiment_variant_name(const SbExperiment *experiment, size_t variant)
{
    return sb_experiment_variant(experiment, variant)->name;
}

bool sb_experiment_has_param(const SbExperiment *experiment, const char *name)
{
    for (size_t i = 0; i < experiment->variant_count; i++)
        for (size_t k = 0; k < experiment->variants[i].params.count; k++)
            if (strcmp(experiment->variants[i].params.items[k].name, name) == 0)
                return true;
    return false;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Hidden entries are tools' settings, and a link to a folder may lead in a circle. */
static bool find_below(const char *folder, GPtrArray *paths, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, error);
    if (!listing)
        return false;
    g_autoptr(GPtrArray) children = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(listing));)
        if (*name != '.')
            g_ptr_array_add(children, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(children, compare_names);
    for (size_t i = 0; i < children->len; i++) {
        const char *child = children->pdata[i];
        if (g_file_test(child, G_FILE_TEST_IS_DIR)) {
            if (!g_file_test(child, G_FILE_TEST_IS_SYMLINK) && !find_below(child, paths, error))
                return false;
        } else if (sb_file_has_suffix(child, ".yaml") || sb_file_has_suffix(child, ".yml"))
            g_ptr_array_add(paths, g_strdup(child));
    }
    return true;
}

bool sb_experiment_find(const char *path, GPtrArray *paths, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
        g_ptr_array_add(paths, g_strdup(path));
        return true;
    }
    size_t before = paths->len;
    return find_below(path, paths, error) &&
           (paths->len > before || sb_fail(error, SB_NOWHERE, "the folder %s holds no .yaml or .yml file", path));
}
