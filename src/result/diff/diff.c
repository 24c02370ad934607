#include "result/diff/diff.h"

#include "result/diff/context.h"
#include "result/diff/pair.h"
#include "result/store/parts.h"

size_t sb_diff_test_count(const SbVariantResult *record)
{
    size_t count = 0;
    for (const SbCellResult *cell = record->cells; cell < record->cells + record->cell_count; cell++)
        for (size_t i = 0; i < cell->plain.output_count; i++)
            count += !!cell->plain.outputs[i].between_runs + !!cell->plain.outputs[i].against_reference;
    return count;
}

typedef struct {
    SbVariantResult *items;
    size_t count;
} Records;

static SbVariantResult *on_device_of(Records parts, const SbVariantResult *part)
{
    for (size_t i = 0; i < parts.count; i++)
        if (strcmp(parts.items[i].cells[0].device, part->cells[0].device) == 0)
            return &parts.items[i];
    return NULL;
}

static Records parts_of(SbPool *pool, Records records)
{
    Records all = {0};
    for (size_t i = 0; i < records.count; i++) {
        size_t count;
        const SbVariantResult *parts = sb_variant_parts(pool, &records.items[i], &count);
        for (size_t j = 0; j < count; j++)
            *SB_APPEND(pool, all.items, all.count) = parts[j];
    }
    return all;
}

static SbPair pair_of(SbChanges *changes, const SbVariantResult *older, const SbVariantResult *newer, size_t test_count)
{
    return (SbPair){.older = older,
                    .newer = newer,
                    .changes = changes,
                    .test_count = MAX(test_count, 1),
                    .same_sources = !sb_diff_sources(changes, &older->provenance, &newer->provenance)};
}

/* The part on the same device, or else one on a device that is new. The simulator does not stand in for a GPU. */
static const SbVariantResult *successor(Records older, Records newer, const SbVariantResult *part, size_t *next_spare)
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

static SbChanges diff_variant(SbPool *pool, Records old_records, Records new_records, size_t test_count)
{
    SbChanges changes = {.pool = pool};
    Records older = parts_of(pool, old_records), newer = parts_of(pool, new_records);
    size_t next_spare = 0;
    for (const SbVariantResult *part = older.items; part < older.items + older.count; part++) {
        const SbVariantResult *next = successor(older, newer, part, &next_spare);
        if (!next) {
            sb_change(&changes, SB_CHANGE_REGRESSION, "lost coverage: it has no result on %s", part->cells[0].device);
            continue;
        }
        SbPair pair = pair_of(&changes, part, next, test_count);
        pair.names_devices = older.count > 1;
        sb_diff_outcomes(&pair);
        sb_diff_cells(&pair);
    }
    /* What lies between devices shows in no part. */
    if (old_records.count == 1 && new_records.count == 1 && newer.count > 1) {
        SbPair pair = pair_of(&changes, old_records.items, new_records.items, test_count);
        sb_diff_outcomes(&pair);
    }
    for (size_t i = 0; i < newer.count; i++)
        if (!on_device_of(older, &newer.items[i]) && newer.count > older.count)
            sb_change(&changes, SB_CHANGE_CONTEXT, "device: also %s", newer.items[i].cells[0].device);
    return changes;
}

SbChanges sb_diff_variants(SbPool *pool, const SbVariantResult *older, const SbVariantResult *newer, size_t test_count)
{
    SbVariantResult both[] = {*older, *newer};
    return diff_variant(pool, (Records){&both[0], 1}, (Records){&both[1], 1}, test_count);
}

/* A result has several records of a variant where they could not be pooled. */
typedef struct {
    const char *name;
    Records sides[2];
} Variant;

static GPtrArray *gather(SbPool *pool, const SbResult *const sides[2])
{
    const SbNames *names = sb_names_new(pool, sides, 2);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *variants = g_ptr_array_new();
    for (int side = 0; side < 2; side++)
        for (size_t i = 0; i < sides[side]->kernel_count; i++) {
            const char *name = sb_names_get(names, &sides[side]->kernels[i]);
            Variant *variant = g_hash_table_lookup(by_name, name);
            if (!variant) {
                variant = SB_NEW(pool, Variant, 1);
                variant->name = name;
                g_hash_table_insert(by_name, (char *)name, variant);
                g_ptr_array_add(variants, variant);
            }
            *SB_APPEND(pool, variant->sides[side].items, variant->sides[side].count) = sides[side]->kernels[i];
        }
    return variants;
}

static SbChanges diff_added(SbPool *pool, Records added)
{
    SbChanges changes = {.pool = pool};
    for (const SbVariantResult *record = added.items; record < added.items + added.count; record++)
        if (record->passed)
            sb_change(&changes, SB_CHANGE_NOTE, "new variant: %s", sb_verdict_names[record->verdict]);
        else
            sb_change(&changes, SB_CHANGE_REGRESSION, "new variant, which fails: %s%s%s",
                      sb_verdict_names[record->verdict], record->cause_count ? ", " : "",
                      record->cause_count ? sb_cause_names[record->causes[0]] : "");
    return changes;
}

SbDiff sb_diff(SbPool *pool, const SbResult *older, const SbResult *newer)
{
    g_autoptr(GPtrArray) variants = gather(pool, (const SbResult *[]){older, newer});
    size_t test_count = 0;
    for (size_t i = 0; i < newer->kernel_count; i++)
        test_count += sb_diff_test_count(&newer->kernels[i]);
    /* What a shard lacks of a whole job may be another shard's, which only the merged result can tell. */
    bool partial = newer->shard && newer->shard->count > 1 && !older->shard;

    SbDiff diff = {0};
    for (unsigned i = 0; i < variants->len; i++) {
        const Variant *variant = variants->pdata[i];
        Records was = variant->sides[0], is = variant->sides[1];
        if (is.count == 0 && partial)
            continue;
        SbChanges changes = was.count ? diff_variant(pool, was, is, test_count) : diff_added(pool, is);
        *SB_APPEND(pool, diff.variants, diff.variant_count) = (SbVariantDiff){variant->name, changes};
        diff.counts[sb_gravest_change(&changes)]++;
    }
    return diff;
}
