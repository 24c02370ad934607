#include "sim/device/access.h"

/* Calls `function(…, size)` with a constant size, so that each copy in it becomes one move. */
#define WITH_CONSTANT_SIZE(size, function, ...) \
    do {                                        \
        if ((size) == 4)                        \
            function(__VA_ARGS__, 4);           \
        else if ((size) == 8)                   \
            function(__VA_ARGS__, 8);           \
        else if ((size) == 16)                  \
            function(__VA_ARGS__, 16);          \
        else if ((size) == 2)                   \
            function(__VA_ARGS__, 2);           \
        else if ((size) == 1)                   \
            function(__VA_ARGS__, 1);           \
        else                                    \
            function(__VA_ARGS__, 32);          \
    } while (0)

SB_INLINE void read_lanes(const SbAccess *access, const uint8_t *memory, uint8_t *restrict values, size_t size)
{
    if (access->lanes == SB_ALL_LANES)
        for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++)
            memcpy(values + lane * size, memory + access->offsets[lane], size);
    else
        SB_EACH_LANE (lane, access->lanes)
            memcpy(values + lane * size, memory + access->offsets[lane], size);
}

SB_INLINE void write_lanes(const SbAccess *access, uint8_t *restrict memory, const uint8_t *values, size_t size)
{
    SB_EACH_LANE (lane, access->lanes)
        memcpy(memory + access->offsets[lane], values + lane * size, size);
}

void sb_access_read(const SbAccess *access, const uint8_t *memory, uint8_t *values)
{
    if (access->is_run)
        memcpy(values, memory + access->offsets[0], SB_WARP_SIZE * access->size);
    else
        WITH_CONSTANT_SIZE(access->size, read_lanes, access, memory, values);
}

void sb_access_write(const SbAccess *access, uint8_t *memory, const uint8_t *values)
{
    if (access->is_run)
        memcpy(memory + access->offsets[0], values, SB_WARP_SIZE * access->size);
    else
        WITH_CONSTANT_SIZE(access->size, write_lanes, access, memory, values);
}

SB_INLINE void gather_element(const uint8_t *row, uint8_t *values, size_t stride, size_t size)
{
    for (unsigned lane = 0; size <= 8 && lane < SB_WARP_SIZE; lane++)
        memcpy(values + lane * stride, row + lane * MAX(size, 4), size);
}

SB_INLINE void scatter_element(uint8_t *row, const uint8_t *values, size_t stride, size_t size)
{
    for (unsigned lane = 0; size <= 8 && lane < SB_WARP_SIZE; lane++)
        memcpy(row + lane * MAX(size, 4), values + lane * stride, size);
}

void sb_payload_gather(SbPayload payload, const uint8_t *rows, uint8_t *values)
{
    size_t stride = (size_t)payload.count * payload.size;
    if (payload.count == 1 && payload.size >= 4) {
        memcpy(values, sb_row(rows, payload.rows[0]), SB_WARP_SIZE * stride);
        return;
    }
    for (size_t i = 0; i < payload.count; i++) {
        const uint8_t *row = (const uint8_t *)sb_row(rows, payload.rows[i]) + payload.position;
        WITH_CONSTANT_SIZE(payload.size, gather_element, row, values + i * payload.size, stride);
    }
}

SB_HOT void sb_payload_scatter(SbPayload payload, uint8_t *rows, const uint8_t *values, SbLanes lanes)
{
    size_t stride = (size_t)payload.count * payload.size;
    if (payload.count == 1 && payload.size >= 4) {
        sb_row_merge(sb_row(rows, payload.rows[0]), values, payload.size == 8, lanes);
        return;
    }
    for (size_t i = 0; i < payload.count; i++) {
        _Alignas(32) uint32_t row[2 * SB_WARP_SIZE];
        uint8_t *old = sb_row(rows, payload.rows[i]);
        if (payload.size < 4)
            memcpy(row, payload.is_part ? old : rows, SB_ROW_SIZE);
        WITH_CONSTANT_SIZE(payload.size, scatter_element, (uint8_t *)row + payload.position, values + i * payload.size,
                           stride);
        uint32_t sign = payload.is_signed && payload.size < 4 ? 1u << (8 * payload.size - 1) : 0;
        for (unsigned lane = 0; sign && lane < SB_WARP_SIZE; lane++)
            row[lane] = (row[lane] ^ sign) - sign;
        sb_row_merge(old, row, payload.size == 8, lanes);
    }
}
