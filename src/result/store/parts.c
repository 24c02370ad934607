#include "result/store/parts.h"

#include "judge/judge.h"
#include "model/sample.h"

SbCellResult sb_cell_copy(SbPool *pool, const SbCellResult *cell)
{
    SbCellResult copy = *cell;
    SbSeries *leading = copy.plain.runs > 0 ? &copy.plain : &copy.disturbed;
    leading->outputs =
        sb_pool_own(pool, g_memdup2(leading->outputs, leading->output_count * sizeof(SbOutputResult)), g_free);
    return copy;
}

static const uint32_t ELSEWHERE = UINT32_MAX;

/* `places` has each earlier cell's index in the part, or ELSEWHERE. */
static SbCellResult take_cell(SbPool *pool, const SbVariantResult *variant, const SbCellResult *cell,
                              const uint32_t *places)
{
    SbCellResult copy = sb_cell_copy(pool, cell);
    const SbSeries *from = sb_leading_series(cell);
    for (size_t i = 0; i < from->output_count; i++) {
        const SbOutputResult *original = &from->outputs[i];
        SbOutputResult *output = &sb_leading_series(&copy)->outputs[i];
        output->sample = sb_sample_find(variant, original);
        output->neighbours = NULL;
        output->neighbour_count = 0;
        for (size_t j = 0; j < original->neighbour_count; j++)
            if (places[original->neighbours[j].cell] != ELSEWHERE)
                *SB_APPEND(pool, output->neighbours, output->neighbour_count) =
                    (SbNeighbour){places[original->neighbours[j].cell], original->neighbours[j].errors};
    }
    return copy;
}

static SbFindings take_findings(SbPool *pool, const SbFindings *findings, const uint32_t *places)
{
    SbFindings taken = {0};
    for (size_t i = 0; i < findings->count; i++) {
        SbFinding *finding = SB_APPEND(pool, taken.items, taken.count);
        *finding = findings->items[i];
        finding->cell = places[finding->cell] == ELSEWHERE ? 0 : places[finding->cell];
    }
    return taken;
}

static SbVariantResult part_of(SbPool *pool, const SbVariantResult *variant, const SbDeviceResult *device)
{
    SbVariantResult part = {
        .experiment = variant->experiment,
        .name = variant->name,
        .backend = variant->backend,
        .kernel = variant->kernel,
        .policy = variant->policy,
        .provenance = device->provenance,
        .checks = device->checks,
        .coverage = variant->coverage,
        .tolerances = variant->tolerances,
        .tolerance_count = variant->tolerance_count,
        .printed = variant->printed,
    };
    if (part.kernel.is_checked)
        part.kernel.device = device->name;
    g_autofree uint32_t *places = g_new0(uint32_t, MAX(variant->cell_count, 1));
    for (size_t i = 0; i < variant->cell_count; i++) {
        places[i] = strcmp(variant->cells[i].device, device->name) == 0 ? part.cell_count : ELSEWHERE;
        if (places[i] != ELSEWHERE)
            *SB_APPEND(pool, part.cells, part.cell_count) = take_cell(pool, variant, &variant->cells[i], places);
    }
    part.findings = take_findings(pool, &variant->findings, places);
    part.notes = take_findings(pool, &variant->notes, places);
    for (size_t i = 0; i < variant->night_count; i++)
        if (strcmp(variant->history[i].device, device->name) == 0)
            *SB_APPEND(pool, part.history, part.night_count) = variant->history[i];
    sb_judge(pool, &part);
    return part;
}

SbVariantResult *sb_variant_parts(SbPool *pool, const SbVariantResult *variant, size_t *count)
{
    const SbDeviceResult only = {sb_variant_device(variant), variant->provenance, variant->checks};
    SbVariantResult *parts = NULL;
    *count = 0;
    for (size_t i = 0; i < MAX(variant->device_count, 1); i++) {
        SbVariantResult part = part_of(pool, variant, variant->device_count ? &variant->devices[i] : &only);
        if (part.cell_count > 0 || part.kernel.is_checked)
            *SB_APPEND(pool, parts, *count) = part;
    }
    return parts;
}

struct SbNames {
    SbPool *pool;
    GHashTable *ambiguous; /* experiments' names */
};

SbNames *sb_names_new(SbPool *pool, const SbResult *const *results, size_t count)
{
    SbNames *names = SB_NEW(pool, SbNames, 1);
    *names = (SbNames){
        pool, sb_pool_own(pool, g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref)};
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < results[i]->kernel_count; j++) {
            const SbVariantResult *variant = &results[i]->kernels[j];
            /* A job's shards count as one result. */
            g_autofree char *job =
                results[i]->shard ? g_strdup(sb_digest_text(results[i]->shard->job).text) : g_strdup_printf("%zu", i);
            char *key =
                g_strdup_printf("%s %s %s %s", job, variant->backend, sb_variant_device(variant), variant->experiment);
            const char *file = g_hash_table_lookup(files, key);
            if (file && g_strcmp0(file, variant->provenance.file) != 0)
                g_hash_table_add(names->ambiguous, (char *)variant->experiment);
            g_hash_table_insert(files, key, (char *)variant->provenance.file);
        }
    return names;
}

const char *sb_names_get(const SbNames *names, const SbVariantResult *variant)
{
    const char *name = sb_pool_printf(names->pool, "%s/%s", variant->experiment, variant->name);
    return variant->provenance.file && g_hash_table_contains(names->ambiguous, variant->experiment)
               ? sb_pool_printf(names->pool, "%s (%s)", name, variant->provenance.file)
               : name;
}
