#include "model/length.h"

#include <inttypes.h>

static bool is_negative(SbType type, uint64_t bits)
{
    return sb_element_value(type, bits) < 0;
}

bool sb_length_elements(const SbCell *cell, const SbBuffer *output, uint64_t bits, uint64_t *elements)
{
    const SbLength *length = &output->length;
    *elements = bits * length->each;
    return !is_negative(cell->buffers[length->buffer].type, bits) && bits <= output->output_count / length->each;
}

SbFinding sb_length_fault(SbPool *pool, const SbCell *cell, const SbBuffer *output, uint64_t bits)
{
    const SbLength *length = &output->length;
    const SbBuffer *holder = &cell->buffers[length->buffer];
    const char *value = is_negative(holder->type, bits)
                            ? sb_pool_printf(pool, "%.0f", sb_element_value(holder->type, bits))
                            : sb_pool_printf(pool, "%" PRIu64, bits);
    return (SbFinding){
        .cause = SB_CAUSE_ILLEGAL_ACCESS,
        .subject = output->name,
        .message =
            sb_pool_printf(pool, "%s[%" PRIu64 "] gives %s a length of %s, but it has room for %" PRIu64, holder->name,
                           length->index, output->name, value, output->output_count / length->each),
        .why = "whoever trusts that length reads outside the buffer",
        .repair = holder->fill == SB_FILL_POISON
                      ? sb_pool_printf(pool, "give %s an `init` if it is a counter, or give %s a larger `count`",
                                       holder->name, output->name)
                      : sb_pool_printf(pool, "give %s a larger `count`, or clamp the length", output->name),
    };
}
