#include "model/sample.h"

enum { STRETCHES = 32, STRETCH_SIZE = 128 };

SbSampling sb_sampling(SbType type, uint64_t count)
{
    unsigned size = sb_type_info(type)->size;
    if (count <= SB_LARGEST_SAMPLE / size)
        return (SbSampling){count, count > 0, count};
    return (SbSampling){count, STRETCHES, STRETCH_SIZE / size};
}

uint64_t sb_sample_index(SbSampling sampling, uint64_t position)
{
    uint64_t stretch = position / sampling.length, last_start = sampling.count - sampling.length;
    uint64_t start = stretch + 1 == sampling.stretches ? last_start : last_start / (sampling.stretches - 1) * stretch;
    return start + position % sampling.length;
}

const char *sb_sample_find(const SbVariantResult *variant, const SbOutputResult *output)
{
    if (output->sample)
        return output->sample;
    for (size_t i = 0; i < variant->cell_count; i++) {
        const SbSeries *series = sb_leading_series(&variant->cells[i]);
        for (size_t j = 0; j < series->output_count; j++) {
            const SbOutputResult *other = &series->outputs[j];
            if (other->sample && strcmp(other->name, output->name) == 0 &&
                sb_digest_equal(other->spread.digests[0].digest, output->spread.digests[0].digest))
                return other->sample;
        }
    }
    return NULL;
}

void sb_samples_compact(SbVariantResult *variant)
{
    g_autoptr(GHashTable) kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const SbCellResult *cell = variant->cells; cell < variant->cells + variant->cell_count; cell++) {
        const SbSeries *leading = sb_leading_series(cell);
        for (size_t j = 0; leading != &cell->disturbed && j < cell->disturbed.output_count; j++)
            cell->disturbed.outputs[j].sample = NULL;
        for (SbOutputResult *output = leading->outputs; output < leading->outputs + leading->output_count; output++)
            if (output->sample &&
                !g_hash_table_add(
                    kept, g_strconcat(sb_digest_text(output->spread.digests[0].digest).text, output->name, NULL)))
                output->sample = NULL;
    }
}
