#include "experiment/plan/lengths.h"

#include <inttypes.h>

#include "experiment/plan/recipe.h"
#include "model/length.h"

static bool plan_length(SbCellScope *scope, const SbBufferSpec *spec, SbCell *cell, SbBuffer *output)
{
    SbArgument place = {0};
    uint64_t each = 1;
    if (!sb_plan_pointer(scope, spec->length, cell, &place) ||
        !sb_scope_count(scope, spec->each, "each", 1, UINT32_MAX, &each))
        return false;
    const SbBuffer *holder = &cell->buffers[place.buffer];
    output->length = (SbLength){each, place.buffer, place.byte_offset / sb_type_info(holder->type)->size};
    const char *problem = sb_type_is_float(holder->type)                 ? "holds no integers"
                          : output->length.index == holder->count        ? "has no such element"
                          : holder == output                             ? "is that output itself"
                          : scope->variant->buffers[place.buffer].length ? "has a length of its own"
                                                                         : NULL;
    return !problem || sb_fail(scope->error, spec->length->at, "the length of %s cannot be '%s': %s %s", output->name,
                               spec->length->text, holder->name, problem);
}

/* A buffer that the experiment does not compare gets the smallest part that holds the lengths in it. Other elements in
 * that part may be scratch space, so they are not taken in unasked. */
static bool compare_lengths(const SbCellScope *scope, SbCell *cell, uint32_t index)
{
    SbBuffer *holder = &cell->buffers[index];
    g_autoptr(GHashTable) places = g_hash_table_new(g_int64_hash, g_int64_equal);
    uint64_t first = UINT64_MAX, end = 0;
    for (SbBuffer *output = cell->buffers; output < cell->buffers + cell->buffer_count; output++)
        if (output->length.each && output->length.buffer == index) {
            g_hash_table_add(places, &output->length.index);
            first = MIN(first, output->length.index);
            end = MAX(end, output->length.index + 1);
        }
    if (end == 0)
        return true;
    if (!scope->variant->buffers[index].output && g_hash_table_size(places) == end - first) {
        holder->output_offset = first;
        holder->output_count = end - first;
    }
    return (holder->output_offset <= first && end <= holder->output_offset + holder->output_count) ||
           sb_fail(scope->error, holder->at,
                   "lengths are compared, so %s must be an output that covers them: {offset: %" PRIu64
                   ", count: %" PRIu64 "}",
                   holder->name, first, end - first);
}

bool sb_plan_lengths(SbCellScope *scope, SbCell *cell)
{
    for (size_t i = 0; i < cell->buffer_count; i++)
        if (scope->variant->buffers[i].length &&
            !plan_length(scope, &scope->variant->buffers[i], cell, &cell->buffers[i]))
            return false;
    for (uint32_t i = 0; i < cell->buffer_count; i++)
        if (!compare_lengths(scope, cell, i))
            return false;
    return true;
}

static bool expect_count(const SbBuffer *output, SbBuffer *holder, uint64_t count, GError **error)
{
    const SbArrayFile *file = output->recipe->expected;
    uint64_t bits;
    if (holder->output_count != 1)
        return sb_fail(error, file->at, "%s holds more than the length of %s, so it needs a reference file too",
                       holder->name, output->name);
    if (!sb_value_bits(sb_value_integer(count / output->length.each), holder->type, &bits))
        return sb_fail(error, file->at, "%s holds more elements than %s can count", file->path, holder->name);
    void *element = g_malloc(sb_output_size(holder));
    sb_element_set(holder->type, element, 0, bits);
    holder->expected = g_bytes_new_take(element, sb_output_size(holder));
    return true;
}

bool sb_length_expect(SbCell *cell, SbBuffer *output, GBytes *values, GError **error)
{
    const SbArrayFile *file = output->recipe->expected;
    SbBuffer *holder = &cell->buffers[output->length.buffer];
    unsigned size = sb_type_info(output->type)->size;
    uint64_t given = g_bytes_get_size(values) / size, count;
    if (!holder->expected && !expect_count(output, holder, given, error))
        return false;
    uint64_t bits = sb_element_get(holder->type, g_bytes_get_data(holder->expected, NULL),
                                   output->length.index - holder->output_offset);
    if (!sb_length_elements(cell, output, bits, &count) || count > given ||
        (count < given && !(holder->recipe->expected && file->count == output->count)))
        return sb_fail(error, file->at,
                       "%s holds %" PRIu64 " elements, which does not go with a length of %" PRIu64 " in %s",
                       file->path, file->count, bits, holder->name);
    void *padded = g_try_malloc0(MAX(sb_output_size(output), 1));
    if (!padded)
        return sb_fail(error, file->at, "the host has too little memory for the reference of %s", output->name);
    if (count > 0)
        memcpy(padded, g_bytes_get_data(values, NULL), count * size);
    output->expected = g_bytes_new_take(padded, sb_output_size(output));
    return true;
}
