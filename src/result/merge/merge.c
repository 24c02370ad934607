#include "result/merge/merge.h"

#include "model/sample.h"
#include "result/diff/diff.h"
#include "result/merge/steps.h"
#include "result/store/parts.h"

typedef struct {
    const SbVariantResult *variant;
    size_t result; /* the index of the one that it came from */
} Part;

/* All that is known of one variant on one backend. */
typedef struct {
    const char *name;
    GArray *parts;
} Group;

typedef struct {
    SbPool *pool;
    SbResult result;
    size_t test_count;
    bool *current; /* by result: whether any of its variants is still the latest */
} Merge;

static GPtrArray *gather(Merge *merge, const SbResult *const *results, size_t count)
{
    SbPool *pool = merge->pool;
    const SbNames *names = sb_names_new(pool, results, count);
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *groups = g_ptr_array_new();
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < results[i]->kernel_count; j++) {
            const SbVariantResult *variant = &results[i]->kernels[j];
            const char *name = sb_names_get(names, variant),
                       *key = sb_pool_printf(pool, "%s %s", variant->backend, name);
            Group *group = g_hash_table_lookup(by_key, key);
            if (!group) {
                group = SB_NEW(pool, Group, 1);
                *group = (Group){
                    name, sb_pool_own(pool, g_array_new(false, false, sizeof(Part)), (GDestroyNotify)g_array_unref)};
                g_hash_table_insert(by_key, (char *)key, group);
                g_ptr_array_add(groups, group);
                merge->test_count += sb_diff_test_count(variant);
            }
            size_t part_count;
            const SbVariantResult *parts = sb_variant_parts(pool, variant, &part_count);
            for (size_t k = 0; k < part_count; k++)
                g_array_append_vals(group->parts, &(Part){&parts[k], i}, 1);
        }
    return groups;
}

static int by_device_then_time(const void *left, const void *right)
{
    const SbVariantResult *a = ((const Part *)left)->variant, *b = ((const Part *)right)->variant;
    int order = strcmp(sb_variant_device(a), sb_variant_device(b));
    return order ? order : g_strcmp0(a->provenance.finished, b->provenance.finished);
}

/* One part for each device. */
static GPtrArray *latest_parts(Merge *merge, GArray *parts)
{
    g_array_sort(parts, by_device_then_time);
    GPtrArray *latest = g_ptr_array_new();
    g_autoptr(GPtrArray) nights = g_ptr_array_new();
    for (unsigned i = 0; i < parts->len; i++) {
        const Part *part = &g_array_index(parts, Part, i);
        g_ptr_array_add(nights, (void *)part->variant);
        if (i + 1 < parts->len && strcmp(sb_variant_device(part[1].variant), sb_variant_device(part->variant)) == 0)
            continue;
        SbVariantResult *variant = SB_NEW(merge->pool, SbVariantResult, 1);
        *variant =
            sb_latest_night(merge->pool, (const SbVariantResult *const *)nights->pdata, nights->len, merge->test_count);
        g_ptr_array_add(latest, variant);
        g_ptr_array_set_size(nights, 0);
        merge->current[part->result] = true;
    }
    return latest;
}

static bool can_join(Merge *merge, const char *name, const GPtrArray *pooled, const SbVariantResult *part)
{
    for (unsigned i = 0; i < pooled->len; i++) {
        const char *obstacle = sb_pooling_obstacle(merge->pool, pooled->pdata[i], part);
        if (obstacle) {
            sb_result_problem(merge->pool, &merge->result, SB_NOT_POOLED "the results of %s on %s and on %s %s", name,
                              sb_variant_device(pooled->pdata[i]), sb_variant_device(part), obstacle);
            return false;
        }
    }
    return true;
}

static void merge_variant(Merge *merge, const Group *group)
{
    g_autoptr(GPtrArray) left = latest_parts(merge, group->parts);
    while (left->len > 0) {
        g_autoptr(GPtrArray) pooled = g_ptr_array_new();
        for (unsigned i = 0; i < left->len;)
            if (can_join(merge, group->name, pooled, left->pdata[i]))
                g_ptr_array_add(pooled, g_ptr_array_steal_index(left, i));
            else
                i++;
        SbVariantResult *variant = SB_APPEND(merge->pool, merge->result.kernels, merge->result.kernel_count);
        *variant = sb_pool_devices(merge->pool, (const SbVariantResult *const *)pooled->pdata, pooled->len);
        sb_samples_compact(variant);
    }
}

static void inherit(Merge *merge, const SbResult *from, bool current)
{
    for (size_t i = 0; i < from->required_device_count; i++)
        sb_result_require(merge->pool, &merge->result, from->required_devices[i]);
    for (size_t i = 0; i < from->unchecked_count && (current || from->kernel_count == 0); i++)
        *SB_APPEND(merge->pool, merge->result.unchecked, merge->result.unchecked_count) = from->unchecked[i];
    /* What went wrong on a night that later ones have replaced is over. */
    for (size_t i = 0; i < from->problem_count && (current || from->kernel_count == 0); i++)
        if (!g_str_has_prefix(from->problems[i], SB_NOT_POOLED) &&
            !g_str_has_prefix(from->problems[i], SB_DEVICE_MISSING) && strcmp(from->problems[i], SB_NOTHING_RAN) != 0)
            sb_result_problem(merge->pool, &merge->result, "%s", from->problems[i]);
}

/* Reports expect the variants of an experiment side by side, and shards have separated them. */
static int by_experiment(const void *left, const void *right)
{
    const SbVariantResult *a = g_array_index((*(const Group *const *)left)->parts, Part, 0).variant,
                          *b = g_array_index((*(const Group *const *)right)->parts, Part, 0).variant;
    int order = strcmp(a->backend, b->backend);
    return order ? order : strcmp(a->experiment, b->experiment);
}

SbResult sb_merge(SbPool *pool, const SbResult *const *results, size_t count)
{
    Merge merge = {.pool = pool, .current = SB_NEW(pool, bool, count)};
    sb_check_shards(pool, results, count, &merge.result);
    g_autoptr(GPtrArray) groups = gather(&merge, results, count);
    if (count > 1)
        g_ptr_array_sort(groups, by_experiment);
    for (unsigned i = 0; i < groups->len; i++)
        merge_variant(&merge, groups->pdata[i]);
    for (size_t i = 0; i < count; i++)
        inherit(&merge, results[i], merge.current[i]);
    return merge.result;
}
