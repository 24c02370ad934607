#include "experiment/compile/family.h"

#include "base/parallel.h"
#include "experiment/compile/cache.h"

/* Units that one run of the compiler serves. */
typedef struct {
    SbUnit **units;
    size_t count;
} Group;

typedef struct {
    SbPool *pool;
    SbUnit *const *units;
    Group *groups;
    size_t group_count;
} Work;

static void recall(void *context, size_t index)
{
    const Work *work = context;
    if (work->units[index]->request.template_count > 0)
        sb_unit_recall(work->pool, work->units[index]);
}

/* The family's PTX, with the marks of one member's templates. */
static void hand_out(const SbRequest *joint, const SbTranslation *whole, const SbRequest *member, SbTranslation *part)
{
    g_autoptr(SbPool) scratch = sb_pool_new();
    const char **symbols = sb_translation_instances(scratch, whole, joint->template_count);
    const char *marks = strstr(whole->ptx->str, SB_INSTANCE_MARK);
    g_string_append_len(part->ptx, whole->ptx->str, marks ? marks - whole->ptx->str : -1);
    for (size_t i = 0; i < member->template_count; i++) {
        const char *symbol = symbols[sb_request_template_index(joint, member->templates[i])];
        if (symbol)
            g_string_append_printf(part->ptx, SB_INSTANCE_MARK "%zu %s\n", i, symbol);
    }
    part->dependencies = whole->dependencies;
}

static void translate_group(void *context, size_t index)
{
    const Work *work = context;
    const Group *group = &work->groups[index];
    g_autoptr(SbPool) scratch = sb_pool_new();
    SbRequest joint = group->units[0]->request;
    joint.templates = NULL;
    joint.template_count = 0;
    for (size_t i = 0; i < group->count; i++)
        for (size_t k = 0; k < group->units[i]->request.template_count; k++)
            sb_request_add_template(scratch, &joint, group->units[i]->request.templates[k]);

    int64_t started = g_get_real_time();
    SbTranslation *whole = sb_translation_new(work->pool);
    if (!sb_translate(&joint, whole, NULL) || whole->ptx->len == 0)
        return;
    for (size_t i = 0; i < group->count; i++) {
        SbUnit *unit = group->units[i];
        unit->translation = sb_translation_new(work->pool);
        hand_out(&joint, whole, &unit->request, unit->translation);
        g_autofree char *entry = sb_request_entry(&unit->request);
        sb_cache_store(entry, unit->translation->ptx, whole->dependencies, started);
    }
}

/* One group for each family, of its units that still lack a translation. */
static GPtrArray *find_families(SbPool *pool, SbUnit *const *units, size_t count)
{
    GPtrArray *families = g_ptr_array_new();
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < count; i++) {
        SbRequest plain = units[i]->request;
        if (plain.template_count == 0 || units[i]->translation)
            continue;
        plain.template_count = 0;
        char *key = sb_request_entry(&plain);
        Group *family = g_hash_table_lookup(by_key, key);
        if (!family)
            g_ptr_array_add(families, family = SB_NEW(pool, Group, 1));
        g_hash_table_insert(by_key, key, family);
        *SB_APPEND(pool, family->units, family->count) = units[i];
    }
    return families;
}

void sb_families_translate(SbPool *pool, SbUnit *const *units, size_t count)
{
    Work work = {.pool = pool, .units = units};
    sb_parallel_for(count, recall, &work);

    /* Instances can be the greater cost after all, so a family is spread over the cores that would stand idle. */
    g_autoptr(GPtrArray) families = find_families(pool, units, count);
    for (size_t i = 0; i < families->len; i++) {
        const Group *family = families->pdata[i];
        size_t parts = CLAMP(sb_thread_count() / families->len, 1, family->count);
        for (size_t part = 0; part < parts && parts < family->count; part++) {
            size_t first = part * family->count / parts, end = (part + 1) * family->count / parts;
            *SB_APPEND(pool, work.groups, work.group_count) = (Group){family->units + first, end - first};
        }
    }
    sb_parallel_for(work.group_count, translate_group, &work);
}
