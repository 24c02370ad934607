#include "sim/taint/undefined.h"

#include "sim/taint/undefined_report.h"

/* After an undefined value has decided a branch, a loop may have billions of iterations to go. */
enum { STEPS_AFTER_UNDEFINED_USE = 1 << 24 };

/* NULL if all of the region is defined and `needed` is false, or if there is no room. */
static SbUndefinedShadow *shadow_of(SbUndefined *checker, SbRegion *region, bool needed)
{
    SbUndefinedShadow *shadow = region->shadows[checker->slot];
    if (shadow || (!needed && !region->starts_undefined))
        return shadow;
    shadow = sb_arena_allocate(region->arena, sizeof(SbUndefinedShadow) + region->size);
    if (shadow)
        *shadow =
            (SbUndefinedShadow){.marks = (uint8_t *)(shadow + 1), .base = region->starts_undefined ? UINT8_MAX : 0};
    return region->shadows[checker->slot] = shadow;
}

static size_t origins_size(const SbRegion *region)
{
    return (region->size / SB_ORIGIN_WORD + 1) * sizeof(SbTaintOrigin);
}

static void set_origin(SbUndefined *checker, SbRegion *region, uint64_t offset, uint64_t size, SbTaintOrigin origin)
{
    SbUndefinedShadow *shadow = region->shadows[checker->slot];
    if (!shadow->origins)
        shadow->origins = sb_arena_allocate(region->arena, origins_size(region));
    for (uint64_t word = offset / SB_ORIGIN_WORD; shadow->origins && word * SB_ORIGIN_WORD < offset + size; word++)
        shadow->origins[word] = origin;
}

static SbUndefinedRows *rows_of(SbUndefined *checker, SbWarp *warp)
{
    SbUndefinedRows *rows = warp->shadows[checker->slot];
    if (!rows) {
        rows = SB_NEW(warp->grid->arena->pool, SbUndefinedRows, 1);
        rows->taints = SB_NEW(warp->grid->arena->pool, SbTaint, warp->grid->decoded->row_count);
        rows->bits = sb_arena_allocate(warp->grid->arena, (uint64_t)warp->grid->decoded->row_count * SB_ROW_SIZE);
        if (!rows->bits)
            return NULL;
    }
    rows->in_use = true;
    warp->traced |= 1 << checker->slot;
    return warp->shadows[checker->slot] = rows;
}

static SbUndefinedRows *rows_in_use(const SbUndefined *checker, const SbWarp *warp)
{
    SbUndefinedRows *rows = warp->shadows[checker->slot];
    return rows && rows->in_use ? rows : NULL;
}

/* `region` is NULL unless the source is memory. */
static SbTaintOrigin origin_at(SbUndefined *checker, SbUndefinedSource source, const SbWarp *warp, unsigned lane,
                               const SbOp *op, const SbRegion *region, uint64_t offset)
{
    const SbSimDevice *device = checker->device;
    /* A place is larger than there are sources, so each pair has an address of its own. */
    void *place = (char *)sb_place_of(warp, lane, op) + source;
    SbTaintOrigin origin = GPOINTER_TO_UINT(g_hash_table_lookup(checker->origins, place));
    if (origin)
        return origin;
    SbFirstRead read = {.site = sb_site_of(warp, lane, op, source == SB_FROM_ABSENT_LANE ? "shuffle" : "read"),
                        .source = source,
                        .element = "a variable"};
    if (region) {
        read.subject = sb_region_name(device, region);
        read.element =
            region->space == SB_SPACE_LOCAL ? "a local variable" : sb_element_name(device, region, (int64_t)offset);
    }
    g_array_append_val(checker->reads, read);
    g_hash_table_insert(checker->origins, place, GUINT_TO_POINTER(checker->reads->len - 1));
    return checker->reads->len - 1;
}

/* For bytes of which at least one is undefined. Undefined bits that were stored keep the origin that they had. */
static SbTaintOrigin origin_of(SbUndefined *checker, const SbWarp *warp, unsigned lane, const SbOp *op,
                               const SbRegion *region, uint64_t offset)
{
    g_assert(region);
    const SbUndefinedShadow *shadow = region->shadows[checker->slot];
    while (shadow->marks[offset] == shadow->base)
        offset++;
    if (shadow->origins && shadow->origins[offset / SB_ORIGIN_WORD])
        return shadow->origins[offset / SB_ORIGIN_WORD];
    return shadow->unknown ? SB_ORIGIN_UNKNOWN : origin_at(checker, SB_FROM_MEMORY, warp, lane, op, region, offset);
}

/* The kernel's course now depends on an undefined value. */
static void report_use(SbUndefined *checker, SbTaintOrigin origin, const SbWarp *warp, unsigned lane, const SbOp *op,
                       const char *what)
{
    SbSimDevice *device = checker->device;
    if (origin == SB_ORIGIN_UNKNOWN) {
        sb_state_abandon(&device->state);
        return;
    }
    SbFirstRead *read = &g_array_index(checker->reads, SbFirstRead, origin);
    /* Compilers and libraries compute freely with variables that they will discard, so only an output counts. */
    if (read->source == SB_FROM_REGISTER)
        return;
    if (read->last_use == op->place) {
        device->state.findings.items[read->finding].count++;
        return;
    }
    SbSite use = sb_site_of(warp, lane, op, "use");
    read->last_use = op->place;
    read->finding = sb_report_undefined(checker, origin, &use, what, 1);
    if (device->policy.has_waivers)
        return;
    device->state.used_undefined = true;
    device->state.step_limit = MIN(device->state.step_limit, device->state.steps + STEPS_AFTER_UNDEFINED_USE);
}

static void check_use(SbUndefined *checker, SbWarp *warp, const SbOp *op, SbRow row, SbLanes lanes, const char *what)
{
    SbTaint taint = rows_in_use(checker, warp)->taints[row];
    if (taint.lanes & lanes)
        report_use(checker, taint.origin, warp, sb_first_lane(taint.lanes & lanes), op, what);
}

/* A bit for each source that says where to go or what to touch, as opposed to data that only moves. */
static unsigned control_sources(const SbOp *op)
{
    /* By their places among the sources, which SbOpKind lists. */
    enum {
        ADDRESS = 1 << 0,
        EXPECTED = 1 << 1,
        MEMBERS = 1 << 0,
        LANE_AND_CLAMP = 3 << 2,
        ADDRESS_AND_STRIDE = 3 << 1
    };
    switch (op->kind) {
    case SB_OP_STORE:
        return ADDRESS;
    case SB_OP_ATOMIC:
        return op->memory.is_swap ? ADDRESS | EXPECTED : ADDRESS;
    case SB_OP_VOTE:
    case SB_OP_MATCH:
    case SB_OP_REDUX:
        return MEMBERS;
    case SB_OP_SHUFFLE:
        return MEMBERS | LANE_AND_CLAMP;
    case SB_OP_MATRIX:
        return op->matrix->kind == SB_MATRIX_COMPUTE ? 0 : MEMBERS | ADDRESS_AND_STRIDE;
    default:
        return UINT_MAX;
    }
}

static void on_operation(void *state, SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    SbUndefined *checker = state;
    SbUndefinedRows *rows = rows_in_use(checker, warp);
    if (!rows)
        return;
    check_use(checker, warp, op, op->guard, warp->active, "a branch");
    if (op->kind == SB_OP_COMPUTE) {
        sb_bits_compute(rows, warp, op, lanes);
        return;
    }
    for (unsigned i = 0, controls = control_sources(op); i < op->source_count; i++)
        if (controls >> i & 1)
            check_use(checker, warp, op, sb_op_source(op, i), lanes,
                      op->kind == SB_OP_BARRIER ? "a barrier" : "an address");
    /* These may share a register between a source and the result, and set the result later. */
    bool sets_later = op->kind == SB_OP_ATOMIC || (op->kind == SB_OP_MATRIX && op->matrix->kind == SB_MATRIX_COMPUTE);
    for (unsigned i = 0; !sets_later && i < op->destination_count; i++)
        sb_bits_define(rows, op->rows[i], sb_op_is_wide(op, i), lanes);
}

static void on_exchange(void *state, SbWarp *warp, const SbOp *op, SbLanes lanes, const SbLanes *source_lanes)
{
    SbUndefined *checker = state;
    SbTaintOrigin absent = 0;
    SB_EACH_LANE (lane, source_lanes ? lanes : 0)
        absent =
            absent || source_lanes[lane] ? absent : origin_at(checker, SB_FROM_ABSENT_LANE, warp, lane, op, NULL, 0);
    SbUndefinedRows *rows = absent ? rows_of(checker, warp) : rows_in_use(checker, warp);
    if (rows)
        sb_bits_exchange(rows, op, lanes, source_lanes, absent);
}

/* Turns marks into undefined bits, or back. Returns whether any bit of the result is set. */
SB_HOT static bool invert(SbValues *values, uint32_t size, uint8_t base)
{
    uint8_t any[SB_WARP_SIZE] = {0};
    for (uint8_t *bytes = values->bytes; size > 0; size--, bytes += SB_WARP_SIZE)
        for (unsigned i = 0; i < SB_WARP_SIZE; i++)
            any[i] |= bytes[i] ^= base;
    static const uint8_t none[SB_WARP_SIZE];
    return memcmp(any, none, sizeof any) != 0;
}

/* Returns the lanes that read any undefined bit, and sets `bits`. */
static SbLanes read_bits(const SbAccess *access, const SbUndefinedShadow *shadow, SbValues *bits)
{
    if (access->lanes != SB_ALL_LANES)
        memset(bits, shadow->base, SB_WARP_SIZE * access->size);
    sb_access_read(access, shadow->marks, bits->bytes);
    if (!invert(bits, access->size, shadow->base))
        return 0;
    SbLanes lanes = 0;
    for (uint32_t i = 0; i < SB_WARP_SIZE * access->size; i++)
        lanes |= bits->bytes[i] ? sb_lane_bit(i >> __builtin_ctz(access->size)) : 0;
    return lanes;
}

static void on_read(SbUndefined *checker, const SbAccess *access)
{
    const SbUndefinedShadow *shadow = shadow_of(checker, access->region, false);
    SbValues bits;
    SbLanes lanes = shadow && sb_agent_of(access->op) == SB_AGENT_THREAD ? read_bits(access, shadow, &bits) : 0;
    if (!lanes)
        return;
    unsigned lane = sb_first_lane(lanes);
    SbTaintOrigin origin = origin_of(checker, access->warp, lane, access->op, access->region, access->offsets[lane]);
    if (access->op->kind == SB_OP_MBARRIER) {
        report_use(checker, origin, access->warp, lane, access->op, "a barrier");
        return;
    }
    SbUndefinedRows *rows = rows_of(checker, access->warp);
    if (!rows)
        return;
    sb_payload_scatter(access->payload, rows->bits, bits.bytes, lanes);
    for (unsigned i = 0; i < access->payload.count; i++)
        sb_bits_changed(rows, access->payload.rows[i], access->payload.size == 8, lanes, origin);
}

static void on_write(SbUndefined *checker, const SbAccess *access)
{
    const SbUndefinedRows *rows = rows_in_use(checker, access->warp);
    SbTaint taint = {0};
    for (unsigned i = 0; rows && i < access->payload.count; i++) {
        SbTaint element = rows->taints[access->payload.rows[i]];
        if (element.lanes & access->lanes)
            taint = (SbTaint){taint.lanes | (element.lanes & access->lanes), element.origin};
    }
    SbUndefinedShadow *shadow = shadow_of(checker, access->region, taint.lanes);
    if (!shadow)
        return;
    SbValues bits;
    if (taint.lanes) {
        sb_payload_gather(access->payload, rows->bits, bits.bytes);
        invert(&bits, access->size, shadow->base);
    } else {
        memset(&bits, shadow->base, SB_WARP_SIZE * access->size);
    }
    sb_access_write(access, shadow->marks, bits.bytes);
    SB_EACH_LANE (lane, taint.lanes)
        set_origin(checker, access->region, access->offsets[lane], access->size, taint.origin);
}

/* The undefined bits that an atomic leaves, given those that it found. */
static uint64_t undefined_after(const SbAccess *access, unsigned lane, uint64_t found)
{
    const SbOp *op = access->op;
    if (!op->memory.sets_bits)
        return found ? UINT64_MAX : 0;
    uint64_t operand = sb_lane_source(access->warp, op, 1, lane);
    return found & (op->atomic->apply(0, operand, 0) ^ op->atomic->apply(UINT64_MAX, operand, 0));
}

static void update_lane(SbUndefined *checker, const SbAccess *access, unsigned lane, SbTaint operand)
{
    const SbOp *op = access->op;
    const SbUndefinedShadow *shadow = access->region->shadows[checker->slot];
    uint64_t offset = access->offsets[lane], found = 0;
    for (uint32_t i = 0; i < access->size; i++)
        found |= (uint64_t)(shadow->marks[offset + i] ^ shadow->base) << 8 * i;
    bool adds_undefined = operand.lanes & access->wrote & sb_lane_bit(lane);
    if (!found && !adds_undefined)
        return;
    SbTaintOrigin origin = found ? origin_of(checker, access->warp, lane, op, access->region, offset) : operand.origin;
    SbUndefinedRows *rows = found && op->memory.idioms.result_is_used ? rows_of(checker, access->warp) : NULL;
    if (rows) {
        sb_lane_set(rows->bits, op, 0, lane, found);
        sb_bits_changed(rows, op->rows[0], sb_op_is_wide(op, 0), sb_lane_bit(lane), origin);
    }
    uint64_t left = adds_undefined ? UINT64_MAX : undefined_after(access, lane, found);
    for (uint32_t i = 0; i < access->size; i++)
        shadow->marks[offset + i] = (uint8_t)(left >> 8 * i) ^ shadow->base;
    set_origin(checker, access->region, offset, access->size, origin);
}

static void on_update(SbUndefined *checker, const SbAccess *access)
{
    const SbOp *op = access->op;
    SbUndefinedRows *rows = rows_in_use(checker, access->warp);
    SbTaint operand = rows ? rows->taints[sb_op_source(op, op->source_count - 1)] : (SbTaint){0};
    operand.lanes &= access->lanes;
    if (rows)
        sb_bits_define(rows, op->rows[0], sb_op_is_wide(op, 0), access->lanes);
    if (!shadow_of(checker, access->region, operand.lanes))
        return;
    for (unsigned turn = 0; turn < SB_WARP_SIZE; turn++)
        if (access->lanes >> sb_update_lane(access, turn) & 1)
            update_lane(checker, access, sb_update_lane(access, turn), operand);
}

static void on_access(void *state, const SbAccess *access)
{
    if (access->kind == SB_ACCESS_READ)
        on_read(state, access);
    else if (access->kind == SB_ACCESS_WRITE)
        on_write(state, access);
    else if (access->kind == SB_ACCESS_UPDATE)
        on_update(state, access);
}

static void on_transfer(void *state, const SbTransfer *transfer)
{
    SbUndefined *checker = state;
    const SbUndefinedShadow *from = transfer->from ? shadow_of(checker, transfer->from, false) : NULL;
    SbUndefinedShadow *to = shadow_of(checker, transfer->to, true);
    for (uint64_t done = 0, size; to && done < transfer->size; done += size) {
        uint64_t source = transfer->from_offset + done, target = transfer->to_offset + done;
        size = MIN(transfer->size - done, SB_ORIGIN_WORD - target % SB_ORIGIN_WORD);
        bool undefined = from && sb_any_undefined(from, source, size);
        if (undefined)
            set_origin(checker, transfer->to, target, size,
                       origin_of(checker, transfer->warp, transfer->lane, transfer->op, transfer->from, source));
        for (uint64_t i = 0; i < size; i++)
            to->marks[target + i] = (undefined ? from->marks[source + i] ^ from->base : 0) ^ to->base;
    }
}

static void reset(const SbUndefined *checker, const SbRegion *region)
{
    const SbUndefinedShadow *shadow = region->shadows[checker->slot];
    if (shadow)
        memset(shadow->marks, 0, region->size);
    if (shadow && shadow->origins)
        memset(shadow->origins, 0, origins_size(region));
}

static void mark_unset_rows(SbUndefined *checker, SbWarp *warp, const SbRoutine *routine, SbLanes lanes)
{
    const SbDecodedKernel *decoded = warp->grid->decoded;
    SbUndefinedRows *rows = routine->unset_count > 0 ? rows_of(checker, warp) : NULL;
    for (const SbUnsetRow *unset = routine->unset; rows && unset < routine->unset + routine->unset_count; unset++)
        sb_bits_taint(
            rows, unset->row, decoded->is_wide[unset->row], lanes,
            origin_at(checker, SB_FROM_REGISTER, warp, sb_first_lane(lanes), &decoded->ops[unset->reader], NULL, 0));
}

static void on_call(void *state, SbWarp *warp, unsigned lane, const SbRoutine *routine)
{
    mark_unset_rows(state, warp, routine, sb_lane_bit(lane));
}

static void on_block_start(void *state, SbBlock *block)
{
    SbUndefined *checker = state;
    const SbDecodedKernel *decoded = block->grid->decoded;
    for (size_t i = 0; i < decoded->shared_count; i++)
        reset(checker, &block->shared[i]);
    for (SbWarp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        SbUndefinedRows *rows = rows_in_use(checker, warp);
        reset(checker, &warp->local);
        for (SbRow row = 0; rows && row < decoded->row_count; row++)
            sb_bits_define(rows, row, decoded->is_wide[row], SB_ALL_LANES);
        if (rows)
            rows->in_use = false;
        mark_unset_rows(checker, warp, decoded->kernel, warp->live);
    }
}

void sb_undefined_check_output(SbChecker undefined, SbRegion *output)
{
    sb_report_undefined_output(undefined.state, output, shadow_of(undefined.state, output, false));
}

void sb_undefined_forget(SbChecker undefined, SbRegion *region)
{
    SbUndefined *checker = undefined.state;
    region->starts_undefined = true;
    region->shadows[checker->slot] = NULL;
    SbUndefinedShadow *shadow = shadow_of(checker, region, true);
    if (shadow)
        shadow->unknown = true;
}

SbChecker sb_undefined_checker(SbSimDevice *device, size_t slot)
{
    static const SbHooks hooks = {.on_block_start = on_block_start,
                                  .on_access = on_access,
                                  .on_transfer = on_transfer,
                                  .on_call = on_call,
                                  .on_operation = on_operation,
                                  .on_exchange = on_exchange};
    SbUndefined *checker = SB_NEW(device->state.pool, SbUndefined, 1);
    *checker = (SbUndefined){
        device, slot,
        sb_pool_own(device->state.pool, g_array_new(false, true, sizeof(SbFirstRead)), (GDestroyNotify)g_array_unref),
        sb_pool_own(device->state.pool, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref)};
    g_array_set_size(checker->reads, SB_ORIGIN_UNKNOWN + 1);
    return (SbChecker){&hooks, checker};
}
