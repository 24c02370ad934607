#include "result/diff/diff.h"

#include "result/diff/context.h"
#include "result/diff/pair.h"
#include "result/store/parts.h"

size_t sb_diff_test_count(const SbVariantResult *variant)
{
    size_t count = 0;
    for (const SbCellResult *cell = variant->cells; cell < variant->cells + variant->cell_count; cell++)
        for (size_t i = 0; i < cell->plain.output_count; i++)
            count += !!cell->plain.outputs[i].between_runs + !!cell->plain.outputs[i].against_reference;
    return count;
}

typedef struct {
    SbVariantResult *items;
    size_t count;
} Variants;

static SbVariantResult *on_device_of(Variants parts, const SbVariantResult *part)
{
    for (size_t i = 0; i < parts.count; i++)
        if (strcmp(sb_variant_device(&parts.items[i]), sb_variant_device(part)) == 0)
            return &parts.items[i];
    return NULL;
}

static Variants parts_of(SbPool *pool, Variants variants)
{
    Variants all = {0};
    for (size_t i = 0; i < variants.count; i++) {
        size_t count;
        const SbVariantResult *parts = sb_variant_parts(pool, &variants.items[i], &count);
        for (size_t j = 0; j < count; j++)
            *SB_APPEND(pool, all.items, all.count) = parts[j];
    }
    return all;
}

static SbPair pair_of(SbChanges *changes, const SbVariantResult *older, const SbVariantResult *newer, size_t test_count)
{
    /* A checked program that lists no sources may have been rebuilt. */
    bool unknown = newer->kernel.is_checked && newer->provenance.build.source_count == 0;
    return (SbPair){.older = older,
                    .newer = newer,
                    .changes = changes,
                    .test_count = MAX(test_count, 1),
                    .same_sources = !sb_diff_sources(changes, &older->provenance, &newer->provenance) && !unknown};
}

/* The part on the same device, or else one on a device that is new. The simulator does not stand in for a GPU. */
static const SbVariantResult *successor(Variants older, Variants newer, const SbVariantResult *part, size_t *next_spare)
{
    const SbVariantResult *found = on_device_of(newer, part);
    while (!found && *next_spare < newer.count) {
        const SbVariantResult *spare = &newer.items[(*next_spare)++];
        if (!on_device_of(older, spare) &&
            (strcmp(spare->backend, part->backend) == 0 || strcmp(part->backend, "sim") == 0))
            found = spare;
    }
    return found;
}

static SbChanges diff_variant(SbPool *pool, Variants old_variants, Variants new_variants, size_t test_count)
{
    SbChanges changes = {.pool = pool};
    Variants older = parts_of(pool, old_variants), newer = parts_of(pool, new_variants);
    size_t next_spare = 0;
    for (const SbVariantResult *part = older.items; part < older.items + older.count; part++) {
        const SbVariantResult *next = successor(older, newer, part, &next_spare);
        if (!next && sb_variant_is_other_operation(part)) {
            sb_diff_gone(&changes, part);
            continue;
        }
        if (!next) {
            sb_change(&changes, SB_CHANGE_REGRESSION, "lost coverage: it has no result on %s", sb_variant_device(part));
            continue;
        }
        SbPair pair = pair_of(&changes, part, next, test_count);
        pair.names_devices = older.count > 1;
        sb_diff_outcomes(&pair);
        sb_diff_cells(&pair);
    }
    /* What lies between devices shows in no part. */
    if (old_variants.count == 1 && new_variants.count == 1 && newer.count > 1) {
        SbPair pair = pair_of(&changes, old_variants.items, new_variants.items, test_count);
        sb_diff_outcomes(&pair);
    }
    for (size_t i = 0; i < newer.count; i++)
        if (!on_device_of(older, &newer.items[i]) && newer.count > older.count)
            sb_change(&changes, SB_CHANGE_CONTEXT, "device: also %s", sb_variant_device(&newer.items[i]));
    return changes;
}

SbChanges sb_diff_variants(SbPool *pool, const SbVariantResult *older, const SbVariantResult *newer, size_t test_count)
{
    SbVariantResult both[] = {*older, *newer};
    return diff_variant(pool, (Variants){&both[0], 1}, (Variants){&both[1], 1}, test_count);
}

/* A result lists a variant several times where they could not be pooled. */
typedef struct {
    const char *name;
    Variants sides[2];
} Group;

static GPtrArray *gather(SbPool *pool, const SbResult *const sides[2])
{
    const SbNames *names = sb_names_new(pool, sides, 2);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *groups = g_ptr_array_new();
    for (int side = 0; side < 2; side++)
        for (size_t i = 0; i < sides[side]->kernel_count; i++) {
            const char *name = sb_names_get(names, &sides[side]->kernels[i]);
            Group *group = g_hash_table_lookup(by_name, name);
            if (!group) {
                group = SB_NEW(pool, Group, 1);
                group->name = name;
                g_hash_table_insert(by_name, (char *)name, group);
                g_ptr_array_add(groups, group);
            }
            *SB_APPEND(pool, group->sides[side].items, group->sides[side].count) = sides[side]->kernels[i];
        }
    return groups;
}

static SbChanges diff_added(SbPool *pool, Variants added)
{
    SbChanges changes = {.pool = pool};
    for (const SbVariantResult *variant = added.items; variant < added.items + added.count; variant++)
        if (variant->passed)
            sb_change(&changes, SB_CHANGE_NOTE, "new variant: %s", sb_verdict_names[variant->verdict]);
        else
            sb_change(&changes, SB_CHANGE_REGRESSION, "new variant, which fails: %s%s%s",
                      sb_verdict_names[variant->verdict], variant->cause_count ? ", " : "",
                      variant->cause_count ? sb_cause_names[variant->causes[0]] : "");
    return changes;
}

SbDiff sb_diff(SbPool *pool, const SbResult *older, const SbResult *newer)
{
    g_autoptr(GPtrArray) groups = gather(pool, (const SbResult *[]){older, newer});
    size_t test_count = 0;
    for (size_t i = 0; i < newer->kernel_count; i++)
        test_count += sb_diff_test_count(&newer->kernels[i]);
    /* What a shard lacks of a whole job may be another shard's, which only the merged result can tell. */
    bool partial = newer->shard && newer->shard->count > 1 && !older->shard;

    SbDiff diff = {0};
    for (unsigned i = 0; i < groups->len; i++) {
        const Group *group = groups->pdata[i];
        Variants was = group->sides[0], is = group->sides[1];
        if (is.count == 0 && partial)
            continue;
        SbChanges changes = was.count ? diff_variant(pool, was, is, test_count) : diff_added(pool, is);
        *SB_APPEND(pool, diff.variants, diff.variant_count) = (SbVariantDiff){group->name, changes};
        diff.counts[sb_most_severe_change(&changes)]++;
    }
    return diff;
}
