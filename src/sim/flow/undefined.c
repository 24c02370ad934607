#include "sim/flow/undefined.h"

#include "sim/flow/garbage.h"

/* After garbage has decided a branch, a loop may have billions of turns to go. */
enum { STEPS_AFTER_DISTRUST = 1 << 24 };

static void *allocate(SbUndefined *detector, const SbRegion *region, uint64_t size)
{
    SbMachine *machine = detector->machine;
    bool lasts = region->space != SB_SPACE_SHARED && region->space != SB_SPACE_LOCAL;
    return sb_machine_allocate(machine, lasts ? machine->pool : machine->launch_pool, size);
}

/* NULL if all of the region is defined and `needed` is false, or if there is no room. */
static SbMarks *shadow_of(SbUndefined *detector, SbRegion *region, bool needed)
{
    SbMarks *shadow = region->shadows[detector->slot];
    if (shadow || (!needed && !region->starts_undefined))
        return shadow;
    shadow = allocate(detector, region, sizeof(SbMarks) + region->size);
    if (shadow)
        *shadow = (SbMarks){.marks = (uint8_t *)(shadow + 1), .base = region->starts_undefined ? UINT8_MAX : 0};
    return region->shadows[detector->slot] = shadow;
}

static size_t origins_size(const SbRegion *region)
{
    return (region->size / SB_ORIGIN_WORD + 1) * sizeof(SbOrigin);
}

static void set_origin(SbUndefined *detector, SbRegion *region, uint64_t offset, uint64_t size, SbOrigin origin)
{
    SbMarks *shadow = region->shadows[detector->slot];
    if (!shadow->origins)
        shadow->origins = allocate(detector, region, origins_size(region));
    for (uint64_t word = offset / SB_ORIGIN_WORD; shadow->origins && word * SB_ORIGIN_WORD < offset + size; word++)
        shadow->origins[word] = origin;
}

static SbUndefinedRows *rows_of(SbUndefined *detector, SbWarp *warp)
{
    SbMachine *machine = detector->machine;
    SbUndefinedRows *rows = warp->shadows[detector->slot];
    if (!rows) {
        rows = SB_NEW(machine->launch_pool, SbUndefinedRows, 1);
        rows->doubts = SB_NEW(machine->launch_pool, SbDoubt, machine->program->row_count);
        rows->bits =
            sb_machine_allocate(machine, machine->launch_pool, (uint64_t)machine->program->row_count * SB_ROW_SIZE);
        if (!rows->bits)
            return NULL;
    }
    warp->traced = rows->in_use = true;
    return warp->shadows[detector->slot] = rows;
}

static SbUndefinedRows *rows_in_use(const SbUndefined *detector, const SbWarp *warp)
{
    SbUndefinedRows *rows = warp->shadows[detector->slot];
    return rows && rows->in_use ? rows : NULL;
}

/* `region` is NULL unless the source is memory. */
static SbOrigin origin_at(SbUndefined *detector, SbGarbageSource source, const SbWarp *warp, unsigned lane,
                          const SbOp *op, const SbRegion *region, uint64_t offset)
{
    const SbMachine *machine = detector->machine;
    void *place = GUINT_TO_POINTER(SB_GARBAGE_SOURCES * sb_place_of(warp, lane, op) + source);
    SbOrigin origin = GPOINTER_TO_UINT(g_hash_table_lookup(detector->origins, place));
    if (origin)
        return origin;
    SbFirstRead read = {.site = sb_site_of(warp, lane, op, source == SB_FROM_ABSENT_LANE ? "shuffle" : "read"),
                        .source = source,
                        .element = "a variable"};
    if (region) {
        read.subject = sb_region_name(machine, region);
        read.element =
            region->space == SB_SPACE_LOCAL ? "a local variable" : sb_element_name(machine, region, (int64_t)offset);
    }
    g_array_append_val(detector->reads, read);
    g_hash_table_insert(detector->origins, place, GUINT_TO_POINTER(detector->reads->len - 1));
    return detector->reads->len - 1;
}

/* For bytes of which at least one is undefined. Undefined bits that were stored keep the origin that they had. */
static SbOrigin origin_of(SbUndefined *detector, const SbWarp *warp, unsigned lane, const SbOp *op,
                          const SbRegion *region, uint64_t offset)
{
    g_assert(region);
    const SbMarks *shadow = region->shadows[detector->slot];
    while (shadow->marks[offset] == shadow->base)
        offset++;
    if (shadow->origins && shadow->origins[offset / SB_ORIGIN_WORD])
        return shadow->origins[offset / SB_ORIGIN_WORD];
    return shadow->unknown ? SB_ORIGIN_UNKNOWN : origin_at(detector, SB_FROM_MEMORY, warp, lane, op, region, offset);
}

/* The machine's course now depends on garbage. */
static void report_use(SbUndefined *detector, SbOrigin origin, const SbWarp *warp, unsigned lane, const SbOp *op,
                       const char *what)
{
    SbMachine *machine = detector->machine;
    if (origin == SB_ORIGIN_UNKNOWN) {
        machine->status = machine->status == SB_RUNNING ? SB_ABANDONED : machine->status;
        return;
    }
    SbFirstRead *read = &g_array_index(detector->reads, SbFirstRead, origin);
    /* Compilers and libraries compute freely with variables that they will discard, so only an output counts. */
    if (read->source == SB_FROM_REGISTER)
        return;
    if (read->last_use == op->place) {
        machine->findings.items[read->finding].count++;
        return;
    }
    SbSite use = sb_site_of(warp, lane, op, "use");
    read->last_use = op->place;
    read->finding = sb_report_garbage(detector, origin, &use, what, 1);
    if (machine->has_waivers)
        return;
    machine->distrusted = true;
    machine->step_limit = MIN(machine->step_limit, machine->steps + STEPS_AFTER_DISTRUST);
}

static void check_use(SbUndefined *detector, SbWarp *warp, const SbOp *op, SbRow row, SbLanes lanes, const char *what)
{
    SbDoubt doubt = rows_in_use(detector, warp)->doubts[row];
    if (doubt.lanes & lanes)
        report_use(detector, doubt.origin, warp, sb_first_lane(doubt.lanes & lanes), op, what);
}

/* A bit for each source that says where to go or what to touch, as opposed to data that only moves. */
static unsigned steering_sources(const SbOp *op)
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
    SbUndefined *detector = state;
    SbUndefinedRows *rows = rows_in_use(detector, warp);
    if (!rows)
        return;
    check_use(detector, warp, op, op->guard, warp->active, "a branch");
    if (op->kind == SB_OP_COMPUTE) {
        sb_bits_compute(rows, warp, op, lanes);
        return;
    }
    for (unsigned i = 0, steering = steering_sources(op); i < op->source_count; i++)
        if (steering >> i & 1)
            check_use(detector, warp, op, sb_op_source(op, i), lanes,
                      op->kind == SB_OP_BARRIER ? "a barrier" : "an address");
    /* These may share a register between a source and the result, and set the result later. */
    bool sets_later = op->kind == SB_OP_ATOMIC || (op->kind == SB_OP_MATRIX && op->matrix->kind == SB_MATRIX_COMPUTE);
    for (unsigned i = 0; !sets_later && i < op->destination_count; i++)
        sb_bits_define(rows, op->rows[i], sb_op_is_wide(op, i), lanes);
}

static void on_exchange(void *state, SbWarp *warp, const SbOp *op, SbLanes lanes, const SbLanes *givers)
{
    SbUndefined *detector = state;
    SbOrigin orphan = 0;
    SB_EACH_LANE (lane, givers ? lanes : 0)
        orphan = orphan || givers[lane] ? orphan : origin_at(detector, SB_FROM_ABSENT_LANE, warp, lane, op, NULL, 0);
    SbUndefinedRows *rows = orphan ? rows_of(detector, warp) : rows_in_use(detector, warp);
    if (rows)
        sb_bits_exchange(rows, op, lanes, givers, orphan);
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
static SbLanes read_bits(const SbAccess *access, const SbMarks *shadow, SbValues *bits)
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

static void on_read(SbUndefined *detector, const SbAccess *access)
{
    const SbMarks *shadow = shadow_of(detector, access->region, false);
    SbValues bits;
    SbLanes lanes = shadow && access->op->kind != SB_OP_COPY && access->op->kind != SB_OP_BULK_COPY
                        ? read_bits(access, shadow, &bits)
                        : 0;
    if (!lanes)
        return;
    unsigned lane = sb_first_lane(lanes);
    SbOrigin origin = origin_of(detector, access->warp, lane, access->op, access->region, access->offsets[lane]);
    if (access->op->kind == SB_OP_MBARRIER) {
        report_use(detector, origin, access->warp, lane, access->op, "a barrier");
        return;
    }
    SbUndefinedRows *rows = rows_of(detector, access->warp);
    if (!rows)
        return;
    sb_payload_scatter(access->payload, rows->bits, bits.bytes, lanes);
    for (unsigned i = 0; i < access->payload.count; i++)
        sb_bits_changed(rows, access->payload.rows[i], access->payload.size == 8, lanes, origin);
}

static void on_write(SbUndefined *detector, const SbAccess *access)
{
    const SbUndefinedRows *rows = rows_in_use(detector, access->warp);
    SbDoubt doubt = {0};
    for (unsigned i = 0; rows && i < access->payload.count; i++) {
        SbDoubt element = rows->doubts[access->payload.rows[i]];
        if (element.lanes & access->lanes)
            doubt = (SbDoubt){doubt.lanes | (element.lanes & access->lanes), element.origin};
    }
    SbMarks *shadow = shadow_of(detector, access->region, doubt.lanes);
    if (!shadow)
        return;
    SbValues bits;
    if (doubt.lanes) {
        sb_payload_gather(access->payload, rows->bits, bits.bytes);
        invert(&bits, access->size, shadow->base);
    } else {
        memset(&bits, shadow->base, SB_WARP_SIZE * access->size);
    }
    sb_access_write(access, shadow->marks, bits.bytes);
    SB_EACH_LANE (lane, doubt.lanes)
        set_origin(detector, access->region, access->offsets[lane], access->size, doubt.origin);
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

static void update_lane(SbUndefined *detector, const SbAccess *access, unsigned lane, SbDoubt operand)
{
    const SbOp *op = access->op;
    const SbMarks *shadow = access->region->shadows[detector->slot];
    uint64_t offset = access->offsets[lane], found = 0;
    for (uint32_t i = 0; i < access->size; i++)
        found |= (uint64_t)(shadow->marks[offset + i] ^ shadow->base) << 8 * i;
    bool adds_garbage = operand.lanes & access->wrote & sb_lane_bit(lane);
    if (!found && !adds_garbage)
        return;
    SbOrigin origin = found ? origin_of(detector, access->warp, lane, op, access->region, offset) : operand.origin;
    SbUndefinedRows *rows = found && op->memory.idioms.result_is_used ? rows_of(detector, access->warp) : NULL;
    if (rows) {
        sb_lane_set(rows->bits, op, 0, lane, found);
        sb_bits_changed(rows, op->rows[0], sb_op_is_wide(op, 0), sb_lane_bit(lane), origin);
    }
    uint64_t left = adds_garbage ? UINT64_MAX : undefined_after(access, lane, found);
    for (uint32_t i = 0; i < access->size; i++)
        shadow->marks[offset + i] = (uint8_t)(left >> 8 * i) ^ shadow->base;
    set_origin(detector, access->region, offset, access->size, origin);
}

static void on_update(SbUndefined *detector, const SbAccess *access)
{
    const SbOp *op = access->op;
    SbUndefinedRows *rows = rows_in_use(detector, access->warp);
    SbDoubt operand = rows ? rows->doubts[sb_op_source(op, op->source_count - 1)] : (SbDoubt){0};
    operand.lanes &= access->lanes;
    if (rows)
        sb_bits_define(rows, op->rows[0], sb_op_is_wide(op, 0), access->lanes);
    if (!shadow_of(detector, access->region, operand.lanes))
        return;
    for (unsigned turn = 0; turn < SB_WARP_SIZE; turn++)
        if (access->lanes >> sb_update_lane(access, turn) & 1)
            update_lane(detector, access, sb_update_lane(access, turn), operand);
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
    SbUndefined *detector = state;
    const SbMarks *from = transfer->from ? shadow_of(detector, transfer->from, false) : NULL;
    SbMarks *to = shadow_of(detector, transfer->to, true);
    for (uint64_t done = 0, size; to && done < transfer->size; done += size) {
        uint64_t source = transfer->from_offset + done, target = transfer->to_offset + done;
        size = MIN(transfer->size - done, SB_ORIGIN_WORD - target % SB_ORIGIN_WORD);
        bool undefined = from && sb_any_undefined(from, source, size);
        if (undefined)
            set_origin(detector, transfer->to, target, size,
                       origin_of(detector, transfer->warp, transfer->lane, transfer->op, transfer->from, source));
        for (uint64_t i = 0; i < size; i++)
            to->marks[target + i] = (undefined ? from->marks[source + i] ^ from->base : 0) ^ to->base;
    }
}

static void reset(const SbUndefined *detector, const SbRegion *region)
{
    const SbMarks *shadow = region->shadows[detector->slot];
    if (shadow)
        memset(shadow->marks, 0, region->size);
    if (shadow && shadow->origins)
        memset(shadow->origins, 0, origins_size(region));
}

static void mark_unset_rows(SbUndefined *detector, SbWarp *warp)
{
    const SbProgram *program = detector->machine->program;
    SbUndefinedRows *rows = program->unset_count > 0 ? rows_of(detector, warp) : NULL;
    for (const SbUnsetRow *unset = program->unset; rows && unset < program->unset + program->unset_count; unset++) {
        bool wide = program->is_wide[unset->row];
        memset(sb_row(rows->bits, unset->row), UINT8_MAX, wide ? 2 * SB_ROW_SIZE : SB_ROW_SIZE);
        sb_bits_changed(rows, unset->row, wide, SB_ALL_LANES,
                        origin_at(detector, SB_FROM_REGISTER, warp, 0, &program->ops[unset->reader], NULL, 0));
    }
}

static void on_block_start(void *state, SbBlock *block)
{
    SbUndefined *detector = state;
    const SbProgram *program = detector->machine->program;
    for (size_t i = 0; i < program->shared_count; i++)
        reset(detector, &block->shared[i]);
    for (SbWarp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        SbUndefinedRows *rows = rows_in_use(detector, warp);
        reset(detector, &warp->local);
        for (SbRow row = 0; rows && row < program->row_count; row++)
            sb_bits_define(rows, row, program->is_wide[row], SB_ALL_LANES);
        if (rows)
            rows->in_use = false;
        mark_unset_rows(detector, warp);
    }
}

void sb_undefined_check_outputs(SbObserver observer)
{
    SbUndefined *detector = observer.state;
    for (size_t i = 0; i < detector->machine->cell->buffer_count; i++)
        if (detector->machine->cell->buffers[i].output_count > 0)
            sb_report_garbage_output(detector, detector->machine->buffers[i],
                                     shadow_of(detector, detector->machine->buffers[i], false));
}

void sb_undefined_forget(SbObserver observer, SbRegion *region)
{
    SbUndefined *detector = observer.state;
    region->starts_undefined = true;
    region->shadows[detector->slot] = NULL;
    SbMarks *shadow = shadow_of(detector, region, true);
    if (shadow)
        shadow->unknown = true;
}

SbObserver sb_undefined_detector(SbMachine *machine, size_t slot)
{
    static const SbHooks hooks = {.on_block_start = on_block_start,
                                  .on_access = on_access,
                                  .on_transfer = on_transfer,
                                  .on_operation = on_operation,
                                  .on_exchange = on_exchange};
    SbUndefined *detector = SB_NEW(machine->pool, SbUndefined, 1);
    *detector = (SbUndefined){
        machine, slot,
        sb_pool_own(machine->pool, g_array_new(false, true, sizeof(SbFirstRead)), (GDestroyNotify)g_array_unref),
        sb_pool_own(machine->pool, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref)};
    g_array_set_size(detector->reads, SB_ORIGIN_UNKNOWN + 1);
    return (SbObserver){&hooks, detector};
}
