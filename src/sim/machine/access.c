#include "sim/machine/access.h"

#include <inttypes.h>

SB_HOT void sb_targets_of(const SbWarp *warp, const SbOp *op, unsigned source, uint64_t offset,
                          uint64_t *restrict addresses)
{
    const void *row = sb_row(warp->rows, sb_op_source(op, source));
    if (sb_op_is_wide(op, op->destination_count + source))
        for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++)
            addresses[lane] = ((const uint64_t *)row)[lane] + offset;
    else
        for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++)
            addresses[lane] = (uint32_t)(((const uint32_t *)row)[lane] + offset);
}

/* Where an address points. */
typedef struct {
    SbRegion *region; /* NULL if nowhere */
    uint64_t base;    /* the address of its first byte */
    uint64_t size;
    uint64_t lane_stride; /* in local memory, every lane has its own */
} Window;

static Window window_at(SbWarp *warp, SbSpace space, uint64_t address)
{
    SbMachine *machine = warp->machine;
    uint64_t number = address >> SB_WINDOW_BITS, base = 0;
    if (space == SB_SPACE_GENERIC && number >= SB_WINDOW_SHARED && number <= SB_WINDOW_PARAM) {
        space = number == SB_WINDOW_SHARED  ? SB_SPACE_SHARED
                : number == SB_WINDOW_LOCAL ? SB_SPACE_LOCAL
                                            : SB_SPACE_PARAM;
        base = sb_window_base(number);
    }
    SbRegion *region = NULL;
    if (space == SB_SPACE_LOCAL)
        return (Window){&warp->local, base, machine->program->stack_size, machine->program->stack_size};
    if (space == SB_SPACE_PARAM) {
        region = &machine->regions[SB_WINDOW_PARAM];
    } else if (space == SB_SPACE_SHARED) {
        number = (address - base) >> SB_SHARED_WINDOW_BITS;
        region = number < machine->program->shared_count ? &warp->block->shared[number] : NULL;
        base += sb_shared_base(number);
    } else if (number >= SB_WINDOW_GRID && number < machine->region_count) {
        region = &machine->regions[number];
        base = sb_window_base(number);
    }
    return (Window){region, base, region ? region->size : 0, 0};
}

const uint8_t *sb_peek(SbWarp *warp, unsigned lane, uint64_t address, uint64_t *available)
{
    Window window = window_at(warp, SB_SPACE_GENERIC, address);
    uint64_t offset = address - window.base;
    *available = offset < window.size ? window.size - offset : 0;
    return *available ? window.region->data + lane * window.lane_stride + offset : NULL;
}

static const char *bounds_text(const SbMachine *machine, Window window, uint64_t offset)
{
    const SbRegion *region = window.region;
    const char *element = sb_element_name(machine, region, (int64_t)offset);
    if (region->buffer)
        return sb_pool_printf(machine->pool, "at %s reaches outside its %" PRIu64 " elements", element,
                              window.size / sb_type_info(region->buffer->type)->size);
    return sb_pool_printf(machine->pool, "at %s reaches outside its %" PRIu64 " bytes", element, window.size);
}

static void report_illegal(const SbAccess *access, unsigned lane, Window window, uint64_t address, uint32_t alignment)
{
    SbMachine *machine = access->warp->machine;
    const SbRegion *region = window.region;
    const char *action = access->kind == SB_ACCESS_READ     ? "read"
                         : access->kind == SB_ACCESS_UPDATE ? "atomic"
                                                            : "write";
    const char *problem, *repair = "check the index against the size";
    uint64_t offset = address - window.base;
    if (!region) {
        problem = sb_pool_printf(machine->pool, "at address 0x%" PRIx64 " lies in no buffer or variable", address);
        repair = "check how the pointer is computed, and that it is not null";
    } else if (offset >= window.size || access->size > window.size - offset) {
        problem = bounds_text(machine, window, offset);
        if (region->buffer)
            repair = "check the index, and the buffer's `count`";
        else if (region == &access->warp->block->shared[SB_SHARED_DYNAMIC])
            repair = "check the index, and the launch's `shared`, which is in bytes";
    } else if (offset % alignment) {
        problem = sb_pool_printf(machine->pool, "at %s is not aligned to %u bytes",
                                 sb_element_name(machine, region, (int64_t)offset), alignment);
        repair = "align the address, or use a narrower access";
    } else {
        problem = sb_pool_printf(machine->pool, "goes to %s, which is read-only", sb_region_name(machine, region));
        repair = NULL;
    }
    bool is_first = !machine->fault;
    SbSite site = sb_site_of(access->warp, lane, access->op, action);
    sb_machine_fault(machine,
                     &(SbFinding){
                         .cause = SB_CAUSE_ILLEGAL_ACCESS,
                         .sites = &site,
                         .site_count = 1,
                         .subject = region ? sb_region_name(machine, region) : NULL,
                         .message = sb_pool_printf(machine->pool, "a %u-byte %s %s", access->size, action, problem),
                         .repair = repair,
                     });
    machine->fault_is_certain |= is_first && !access->op->memory.idioms.is_indirect;
}

/* Sets the offsets of all lanes, and returns those whose access lies wholly in the window. */
SB_HOT static SbLanes lanes_within(Window window, uint32_t size, const uint64_t *restrict addresses,
                                   uint64_t *restrict offsets)
{
    uint32_t inside[SB_WARP_SIZE];
    uint64_t last = window.size - size, base = window.base, misalignment = size - 1;
    for (unsigned lane = 0; lane < SB_WARP_SIZE; lane++) {
        uint64_t offset = offsets[lane] = addresses[lane] - base;
        inside[lane] = ((offset | (last - offset)) >> 63 | (offset & misalignment)) == 0;
    }
    for (unsigned lane = 0; window.lane_stride && lane < SB_WARP_SIZE; lane++)
        offsets[lane] += lane * window.lane_stride;
    return sb_row_lanes(inside);
}

SB_HOT static bool is_run(const uint64_t *offsets, uint64_t size)
{
    uint64_t gaps = 0;
    for (unsigned lane = 0; lane < SB_WARP_SIZE / 2; lane++)
        gaps |= (offsets[lane + 1] - offsets[lane] - size) | (offsets[lane + 16] - offsets[lane + 15] - size);
    return gaps == 0;
}

bool sb_access_next(SbAccess *access, SbTargets *targets)
{
    SbMachine *machine = access->warp->machine;
    if (!targets->rest || machine->status != SB_RUNNING)
        return false;
    unsigned first = sb_first_lane(targets->rest);
    Window window = window_at(access->warp, targets->space, targets->addresses[first]);
    SbRegion *region = access->region = window.region;
    access->lanes = targets->rest & lanes_within(window, access->size, targets->addresses, access->offsets);
    bool writes = access->kind != SB_ACCESS_READ;
    if (!region || !(access->lanes & sb_lane_bit(first)) ||
        (writes && (region->space == SB_SPACE_CONST || region->space == SB_SPACE_PARAM))) {
        report_illegal(access, first, window, targets->addresses[first], access->size);
        return false;
    }
    access->is_run = access->lanes == SB_ALL_LANES && is_run(access->offsets, access->size);
    targets->rest &= ~access->lanes;
    region->was_read |= !writes;
    return !writes || sb_region_prepare_write(machine, region);
}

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

static void start_access(SbAccess *access, SbWarp *warp, const SbOp *op, SbAccessKind kind, SbPayload payload)
{
    access->warp = warp;
    access->op = op;
    access->kind = kind;
    access->size = payload.count * payload.size;
    access->payload = payload;
}

static SbPayload payload_of(const SbOp *op, unsigned operand)
{
    return (SbPayload){
        op->rows + operand, op->memory.element_count, op->memory.element_size, op->memory.is_signed, false, 0};
}

static void aim(SbTargets *targets, const SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    targets->space = op->memory.space;
    targets->rest = lanes;
    sb_targets_of(warp, op, 0, op->memory.offset, targets->addresses);
}

static void load(SbWarp *warp, const SbOp *op, SbTargets *targets, SbPayload payload)
{
    SbAccess access;
    SbValues values;
    start_access(&access, warp, op, SB_ACCESS_READ, payload);
    while (sb_access_next(&access, targets)) {
        SB_NOTIFY(warp->machine, on_access, &access);
        sb_access_read(&access, access.region->data, values.bytes);
        sb_payload_scatter(payload, warp->rows, values.bytes, access.lanes);
    }
}

static bool changes_memory(const SbAccess *access)
{
    SB_EACH_LANE (lane, access->lanes)
        if (memcmp(access->region->data + access->offsets[lane], access->values + lane * access->size, access->size) !=
            0)
            return true;
    return false;
}

static void store(SbWarp *warp, const SbOp *op, SbTargets *targets, SbPayload payload)
{
    SbMachine *machine = warp->machine;
    SbAccess access;
    SbValues values;
    start_access(&access, warp, op, SB_ACCESS_WRITE, payload);
    sb_payload_gather(payload, warp->rows, values.bytes);
    access.values = values.bytes;
    while (sb_access_next(&access, targets)) {
        SB_NOTIFY(machine, on_access, &access);
        machine->watching = machine->watching && !changes_memory(&access);
        machine->progressed |= access.region->space == SB_SPACE_GLOBAL;
        sb_access_write(&access, access.region->data, values.bytes);
    }
}

void sb_load(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    SbTargets targets;
    aim(&targets, warp, op, lanes);
    load(warp, op, &targets, payload_of(op, 0));
    if (op->memory.strength != SB_PLAIN)
        sb_note_poll(warp, op);
}

void sb_store(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    SbTargets targets;
    aim(&targets, warp, op, lanes);
    store(warp, op, &targets, payload_of(op, 1));
}

/* Returns whether memory changed. */
static bool update_lane(SbAccess *access, unsigned lane)
{
    const SbOp *op = access->op;
    SbWarp *warp = access->warp;
    SbType type = access->size == 2 ? SB_U16 : access->size == 4 ? SB_U32 : SB_U64;
    uint64_t mask = UINT64_MAX >> (64 - 8 * access->size);
    uint8_t *cell = access->region->data + access->offsets[lane];
    uint64_t old = sb_element_get(type, cell, 0), b = sb_lane_source(warp, op, 1, lane) & mask;
    uint64_t c = op->memory.is_swap ? sb_lane_source(warp, op, 2, lane) & mask : 0;
    uint64_t result = op->atomic[access->region->space == SB_SPACE_GLOBAL].apply(old, b, c) & mask;
    sb_element_set(type, cell, 0, result);
    sb_lane_set(warp->rows, op, 0, lane, old);
    if (op->memory.is_swap && old != b)
        access->wrote &= ~sb_lane_bit(lane);
    return result != old;
}

void sb_update(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    SbMachine *machine = warp->machine;
    SbTargets targets;
    SbAccess access;
    bool changed = false;
    aim(&targets, warp, op, lanes);
    start_access(&access, warp, op, SB_ACCESS_UPDATE, payload_of(op, 0));
    while (sb_access_next(&access, &targets)) {
        access.wrote = access.lanes;
        access.first = sb_machine_draw(machine, SB_WARP_SIZE);
        access.stride = sb_machine_draw(machine, SB_WARP_SIZE) | 1;
        for (unsigned i = 0; i < SB_WARP_SIZE; i++) {
            unsigned lane = sb_update_lane(&access, i);
            changed |= access.lanes & sb_lane_bit(lane) && update_lane(&access, lane);
        }
        SB_NOTIFY(machine, on_access, &access);
    }
    if (changed) {
        machine->progressed = true;
        machine->watching = false;
    } else {
        sb_note_poll(warp, op);
    }
}

static bool matrix_is_aligned(SbWarp *warp, const SbOp *op, unsigned lane, uint64_t address)
{
    if (address % op->matrix->alignment == 0)
        return true;
    SbAccess access;
    start_access(&access, warp, op, op->matrix->kind == SB_MATRIX_LOAD ? SB_ACCESS_READ : SB_ACCESS_WRITE,
                 (SbPayload){.count = 1, .size = op->matrix->piece_size});
    report_illegal(&access, lane, window_at(warp, op->memory.space, address), address, op->matrix->alignment);
    return false;
}

void sb_matrix_access(SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    const SbMatrixOp *matrix = op->matrix;
    const SbRow *fragment = op->rows + (matrix->kind == SB_MATRIX_LOAD ? 0 : 3);
    const uint32_t *strides = sb_row(warp->rows, sb_op_source(op, 2));
    unsigned register_size = matrix->register_bits / 8;
    uint64_t bases[SB_WARP_SIZE];
    sb_targets_of(warp, op, 1, op->memory.offset, bases);
    for (unsigned piece = 0; piece < matrix->piece_count; piece++) {
        SbTargets targets = {.space = op->memory.space, .rest = lanes};
        SB_EACH_LANE (lane, lanes) {
            SbMatrixPiece where = sb_matrix_piece(matrix, lane, piece);
            if (!matrix_is_aligned(warp, op, where.address_lane, bases[where.address_lane]))
                return;
            targets.addresses[lane] =
                bases[where.address_lane] + where.offset + (uint64_t)where.stride_factor * strides[lane];
        }
        unsigned byte = piece * matrix->piece_size;
        SbPayload payload = {.rows = fragment + byte / register_size,
                             .count = MAX(matrix->piece_size / register_size, 1),
                             .size = MIN(matrix->piece_size, register_size),
                             .is_part = matrix->piece_size < register_size,
                             .position = byte % register_size};
        (matrix->kind == SB_MATRIX_LOAD ? load : store)(warp, op, &targets, payload);
    }
}
