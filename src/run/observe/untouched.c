#include "run/observe/untouched.h"

#include "model/length.h"
#include "model/poison.h"

static bool holds_initial_values(const SbBuffer *buffer, SbPattern pattern, const void *values, uint64_t first,
                                 uint64_t count)
{
    unsigned size = sb_type_info(buffer->type)->size;
    if (buffer->fill == SB_FILL_DATA)
        return memcmp(values, (const char *)g_bytes_get_data(buffer->data, NULL) + first * size, count * size) == 0;
    for (uint64_t i = 0; i < count; i++)
        if (sb_element_get(buffer->type, values, i) != sb_pattern_element(pattern, buffer->type, first + i))
            return false;
    return true;
}

/* What lies past an output's length was changed by the backend, and not by a kernel. */
static bool count_valid(const SbObserver *observer, uint32_t slot, const SbBuffer *output, uint64_t *count,
                        GError **error)
{
    *count = output->output_count;
    if (!output->length.each)
        return true;
    const SbBuffer *holder = &observer->cell->buffers[output->length.buffer];
    unsigned size = sb_type_info(holder->type)->size;
    SbAddress address = sb_observer_output(observer, slot, output->length.buffer) +
                        (output->length.index - holder->output_offset) * size;
    g_autoptr(GBytes) length = sb_observer_fetch(observer, address, size, error);
    if (length && !sb_length_elements(observer->cell, output,
                                      sb_element_get(holder->type, g_bytes_get_data(length, NULL), 0), count))
        *count = 0;
    return length;
}

/* Most kernels change the first elements, so the output comes back in pieces that start small. */
static bool compare_output(const SbObserver *observer, SbBatch batch, uint32_t slot, uint32_t index, bool *untouched,
                           GError **error)
{
    enum { FIRST_PIECE = 1 << 10, LARGEST_PIECE = 1 << 22 };
    const SbBuffer *buffer = &observer->cell->buffers[index];
    uint64_t poison = batch.poisons ? batch.poisons[index] : batch.first + slot;
    SbPattern pattern = buffer->fill == SB_FILL_POISON ? sb_pattern_poison(buffer->type, index, poison)
                                                       : sb_pattern_constant(buffer->type, buffer->constant);
    unsigned size = sb_type_info(buffer->type)->size;
    uint64_t valid;
    if (!count_valid(observer, slot, buffer, &valid, error))
        return false;
    *untouched = true;
    for (uint64_t first = 0; *untouched && first < valid;) {
        uint64_t count = MIN(valid - first, CLAMP(first, FIRST_PIECE, LARGEST_PIECE));
        g_autoptr(GBytes) piece =
            sb_observer_fetch(observer, sb_observer_output(observer, slot, index) + first * size, count * size, error);
        if (!piece)
            return false;
        *untouched =
            holds_initial_values(buffer, pattern, g_bytes_get_data(piece, NULL), buffer->output_offset + first, count);
        first += count;
    }
    return true;
}

bool sb_check_outputs_touched(SbObserver *observer, SbBatch batch, GError **error)
{
    const SbCell *cell = observer->cell;
    SbOutputUse *use = &observer->variant->coverage.outputs;
    if (!observer->initial_digests)
        observer->initial_digests = g_new0(SbDigest, cell->buffer_count);
    for (uint32_t slot = 0; slot < batch.count; slot++)
        for (uint32_t i = 0; i < cell->buffer_count && *use != SB_OUTPUTS_WRITTEN; i++) {
            SbDigest digest = sb_observer_digest(observer, slot, i);
            if (!cell->buffers[i].output_count || sb_digest_equal(digest, observer->initial_digests[i]))
                continue;
            bool untouched;
            if (!compare_output(observer, batch, slot, i, &untouched, error))
                return false;
            *use = untouched ? SB_OUTPUTS_UNTOUCHED : SB_OUTPUTS_WRITTEN;
            observer->initial_digests[i] = digest;
        }
    return true;
}
