#include "judge/across_devices.h"

#include "model/work_index.h"

static bool differ(const SbVariantResult *variant, SbCellPair pair, SbAxisKind kind)
{
    SbCoordinates here = sb_cell_result_coordinates(&variant->cells[pair.earlier]);
    SbCoordinates there = sb_cell_result_coordinates(&variant->cells[pair.later]);
    return sb_coordinates_differ(&here, &there, kind);
}

static bool ran(const SbVariantResult *variant, uint32_t cell)
{
    return sb_leading_series(&variant->cells[cell])->runs > 0;
}

static SbCellPairs pairs_of_same_work(SbPool *pool, const SbVariantResult *variant)
{
    SbCellPairs pairs = {0};
    const SbWorkIndex *index = sb_work_index(pool, variant);
    for (uint32_t later = 0; later < variant->cell_count; later++) {
        SbCellIndices same = sb_work_index_find(index, sb_cell_result_coordinates(&variant->cells[later]));
        for (size_t i = 0; ran(variant, later) && same.items[i] < later; i++) {
            SbCellPair pair = {same.items[i], later};
            if (ran(variant, pair.earlier) && differ(variant, pair, SB_AXIS_DEVICE))
                *SB_APPEND(pool, pairs.items, pairs.count) = pair;
        }
    }
    return pairs;
}

/* The same in either order. The caller frees it. */
static char *devices_key(const SbVariantResult *variant, SbCellPair pair)
{
    const char *a = variant->cells[pair.earlier].device, *b = variant->cells[pair.later].device;
    return strcmp(a, b) < 0 ? g_strjoin("\n", a, b, NULL) : g_strjoin("\n", b, a, NULL);
}

SbCellPairs sb_corresponding_cells(SbPool *pool, const SbVariantResult *variant)
{
    SbCellPairs chosen = {0};
    if (!sb_has_matrix(variant) || variant->device_count < 2)
        return chosen;
    g_autoptr(SbPool) scratch = sb_pool_new();
    SbCellPairs pairs = pairs_of_same_work(scratch, variant);
    g_autoptr(GHashTable) sharing_a_target = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < pairs.count; i++)
        if (!differ(variant, pairs.items[i], SB_AXIS_TARGET))
            g_hash_table_add(sharing_a_target, devices_key(variant, pairs.items[i]));
    for (size_t i = 0; i < pairs.count; i++) {
        g_autofree char *devices = devices_key(variant, pairs.items[i]);
        if (!differ(variant, pairs.items[i], SB_AXIS_TARGET) || !g_hash_table_contains(sharing_a_target, devices))
            *SB_APPEND(pool, chosen.items, chosen.count) = pairs.items[i];
    }
    return chosen;
}
