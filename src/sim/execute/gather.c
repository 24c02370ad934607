#include "sim/execute/gather.h"

#include "sim/execute/address.h"

bool sb_gather_chunks(const SbSpanAccess *read, uint32_t rank, const uint32_t *offsets, size_t count, SbSpan *chunks,
                      uint8_t *gathered)
{
    SbRegion *region = NULL;
    for (size_t i = 0; i < count; i++) {
        if (region && offsets[i] >= region->address &&
            offsets[i] + SB_MATRIX_CHUNK_SIZE <= region->address + region->size)
            chunks[i] = (SbSpan){region, offsets[i] - region->address, SB_MATRIX_CHUNK_SIZE};
        else if (!sb_span_at(read, SB_SPACE_SHARED, 0, sb_address_in_rank(offsets[i], rank), SB_MATRIX_CHUNK_SIZE, 1,
                             &chunks[i]))
            return false;
        region = chunks[i].region;
        memcpy(gathered + i * SB_MATRIX_CHUNK_SIZE, sb_span_data(chunks[i]), SB_MATRIX_CHUNK_SIZE);
    }
    return true;
}
