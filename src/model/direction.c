#include "model/direction.h"

SbDirections sb_directions(SbSweep sweep)
{
    SbDirections directions = {0};
    for (const SbAxis *axis = sb_axes; axis < sb_axes + sb_axis_count; axis++) {
        for (size_t i = 0; axis->is_swept && i < sweep.count; i++)
            directions.items[directions.count++] = (SbDirection){axis, sweep.items[i].param};
        if (!axis->is_swept && axis->kind != SB_AXIS_DEVICE)
            directions.items[directions.count++] = (SbDirection){axis, NULL};
    }
    return directions;
}

bool sb_differ_in_direction(const SbCoordinates *a, const SbCoordinates *b, SbDirection direction)
{
    if (!direction.param)
        return !direction.axis->same(a, b);
    const SbSweptValue *here = sb_sweep_find(a->sweep, direction.param);
    const SbSweptValue *there = sb_sweep_find(b->sweep, direction.param);
    return here && there && here->value != there->value;
}

static int by_param(const void *a, const void *b)
{
    return strcmp(((const SbSweptValue *)a)->param, ((const SbSweptValue *)b)->param);
}

/* The caller frees it. */
static char *make_key(const SbCoordinates *at, SbDirection left_out, bool only_work)
{
    SbSweptValue kept[SB_MOST_SWEPT];
    SbCoordinates plain = {at->block, at->arch, at->device, .sweep = {kept, 0}};
    for (size_t i = 0; i < at->sweep.count; i++)
        if (g_strcmp0(at->sweep.items[i].param, left_out.param) != 0)
            kept[plain.sweep.count++] = at->sweep.items[i];
    qsort(kept, plain.sweep.count, sizeof *kept, by_param);

    g_autoptr(SbPool) scratch = sb_pool_new();
    GString *key = g_string_new(NULL);
    for (const SbAxis *axis = sb_axes; axis < sb_axes + sb_axis_count; axis++) {
        bool counts = (axis != left_out.axis || axis->is_swept) && (!only_work || axis->kind == SB_AXIS_WORK);
        const char *value = counts ? axis->value(scratch, &plain) : NULL;
        g_string_append_c(g_string_append(key, value ? value : ""), '\n');
    }
    return g_string_free(key, false);
}

char *sb_work_key(const SbCoordinates *at)
{
    return make_key(at, (SbDirection){0}, true);
}

SbAlignment *sb_align_cells(SbPool *pool, const SbCoordinates *cells, size_t count, SbDirection direction)
{
    SbAlignment *alignments = SB_NEW(pool, SbAlignment, count);
    g_autoptr(GHashTable) latest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t i = 0; i < count; i++) {
        alignments[i] = (SbAlignment){i, i};
        if (!cells[i].arch)
            continue;
        char *key = make_key(&cells[i], direction, false);
        const SbAlignment *before = g_hash_table_lookup(latest, key);
        if (before)
            alignments[i] =
                (SbAlignment){before->first, direction.param ? (uint32_t)(before - alignments) : before->first};
        g_hash_table_insert(latest, key, &alignments[i]);
    }
    return alignments;
}
