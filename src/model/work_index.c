#include "model/work_index.h"

#include "model/direction.h"

struct SbWorkIndex {
    GHashTable *by_key; /* of SbCellIndices */
};

const SbWorkIndex *sb_work_index(SbPool *pool, const SbVariantResult *variant)
{
    SbWorkIndex *index = SB_NEW(pool, SbWorkIndex, 1);
    index->by_key = sb_pool_own(pool, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                (GDestroyNotify)g_hash_table_unref);
    for (uint32_t i = 0; i < variant->cell_count; i++) {
        SbCoordinates at = sb_cell_result_coordinates(&variant->cells[i]);
        char *key = sb_work_key(&at);
        SbCellIndices *cells = g_hash_table_lookup(index->by_key, key);
        cells = cells ? cells : SB_NEW(pool, SbCellIndices, 1);
        *SB_APPEND(pool, cells->items, cells->count) = i;
        g_hash_table_insert(index->by_key, key, cells);
    }
    return index;
}

SbCellIndices sb_work_index_find(const SbWorkIndex *index, SbCoordinates at)
{
    g_autofree char *key = sb_work_key(&at);
    const SbCellIndices *cells = g_hash_table_lookup(index->by_key, key);
    return cells ? *cells : (SbCellIndices){0};
}
