#include "sim/taint/undefined.h"

#include "sim/taint/registers.h"
#include "sim/taint/undefined_report.h"
#include "sim/taint/undefined_spans.h"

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

/* A false answer only costs the full check. */
SB_HOT static bool is_plainly_defined(const SbAccess *access, const SbUndefinedShadow *shadow)
{
    bool any = false;
    if (access->is_run)
        return !sb_any_undefined(shadow, access->offsets[0], SB_WARP_SIZE * (size_t)access->size);
    if (access->size != 4 && access->size != 16)
        return false;
    SB_EACH_LANE (lane, access->lanes)
        any |= access->size == 4 ? sb_any_undefined(shadow, access->offsets[lane], 4)
                                 : sb_any_undefined(shadow, access->offsets[lane], 16);
    return !any;
}

static bool reads_defined(void *state, const SbAccess *access)
{
    const SbUndefinedShadow *shadow = sb_undefined_shadow(state, access->region, false);
    return !shadow || is_plainly_defined(access, shadow);
}

SB_INLINE void define_lanes(const SbAccess *access, const SbUndefinedShadow *shadow)
{
    static const SbValues zeros, ones = {{[0 ... sizeof ones - 1] = UINT8_MAX}};
    if (access->is_run)
        memset(shadow->marks + access->offsets[0], shadow->base, SB_WARP_SIZE * (size_t)access->size);
    else
        sb_access_write(access, shadow->marks, shadow->base ? ones.bytes : zeros.bytes);
}

static bool on_copies(void *state, const SbAccess *read, const SbAccess *write)
{
    if (!reads_defined(state, read))
        return false;
    const SbUndefinedShadow *shadow = sb_undefined_shadow(state, write->region, false);
    if (shadow)
        define_lanes(write, shadow);
    return true;
}

static void on_read(SbUndefined *checker, const SbAccess *access)
{
    const SbUndefinedShadow *shadow = sb_undefined_shadow(checker, access->region, false);
    if (!shadow || access->op->kind == SB_OP_COPY || is_plainly_defined(access, shadow))
        return;
    SbValues bits;
    SbLanes lanes = read_bits(access, shadow, &bits);
    if (!lanes)
        return;
    unsigned lane = sb_first_lane(lanes);
    SbTaintOrigin origin =
        sb_stored_origin(checker, access->warp, lane, access->op, access->region, access->offsets[lane]);
    if (access->op->kind == SB_OP_MBARRIER) {
        sb_report_undefined_use(checker, origin, access->warp, lane, access->op, "a barrier");
        return;
    }
    SbUndefinedRows *rows = sb_undefined_rows(checker, access->warp);
    if (!rows)
        return;
    sb_payload_scatter(access->payload, rows->bits, bits.bytes, lanes);
    for (unsigned i = 0; i < access->payload.count; i++)
        sb_bits_changed(rows, access->payload.rows[i], access->payload.size == 8, lanes, origin);
}

static SbFirstRead *read_of(const SbUndefined *checker, SbTaintOrigin origin)
{
    return &g_array_index(checker->reads, SbFirstRead, origin);
}

static void on_write(SbUndefined *checker, const SbAccess *access)
{
    const SbUndefinedRows *rows = sb_rows_in_use(checker, access->warp);
    SbTaint taint = {0};
    for (unsigned i = 0; rows && i < access->payload.count; i++) {
        SbTaint element = rows->taints[access->payload.rows[i]];
        if (element.lanes & access->lanes)
            taint = (SbTaint){taint.lanes | (element.lanes & access->lanes), element.origin};
    }
    SbLanes in_branch = rows ? rows->in_branch & access->lanes : 0;
    taint = in_branch ? (SbTaint){taint.lanes | in_branch, rows->branch_origin} : taint;
    if (taint.lanes)
        sb_note_escape(checker, access->region, taint.origin);
    SbUndefinedShadow *shadow = sb_undefined_shadow(checker, access->region, taint.lanes);
    if (!shadow)
        return;
    if (!taint.lanes)
        return define_lanes(access, shadow);
    SbValues bits;
    sb_payload_gather(access->payload, rows->bits, bits.bytes);
    SB_EACH_LANE (lane, in_branch)
        memset(bits.bytes + lane * access->size, UINT8_MAX, access->size);
    invert(&bits, access->size, shadow->base);
    sb_access_write(access, shadow->marks, bits.bytes);
    SB_EACH_LANE (lane, taint.lanes)
        sb_set_origin(checker, access->region, access->offsets[lane], access->size, taint.origin);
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

static void update_lane(SbUndefined *checker, const SbAccess *access, unsigned lane, unsigned element, SbTaint operand)
{
    const SbOp *op = access->op;
    const SbUndefinedShadow *shadow = access->region->shadows[checker->slot];
    uint32_t size = access->payload.size;
    uint64_t offset = access->offsets[lane] + element * size, found = 0;
    for (uint32_t i = 0; i < size; i++)
        found |= (uint64_t)(shadow->marks[offset + i] ^ shadow->base) << 8 * i;
    bool adds_undefined = operand.lanes & access->wrote & sb_lane_bit(lane);
    if (!found && !adds_undefined)
        return;
    SbTaintOrigin origin =
        found ? sb_stored_origin(checker, access->warp, lane, op, access->region, offset) : operand.origin;
    SbUndefinedRows *rows = found && op->memory.idioms.result_is_used ? sb_undefined_rows(checker, access->warp) : NULL;
    if (rows) {
        sb_lane_set(rows->bits, op, element, lane, found);
        sb_bits_changed(rows, op->rows[element], sb_op_is_wide(op, element), sb_lane_bit(lane), origin);
    }
    uint64_t left = adds_undefined ? UINT64_MAX : undefined_after(access, lane, found);
    for (uint32_t i = 0; i < size; i++)
        shadow->marks[offset + i] = (uint8_t)(left >> 8 * i) ^ shadow->base;
    sb_set_origin(checker, access->region, offset, size, origin);
}

static void update_element(SbUndefined *checker, const SbAccess *access, unsigned element, SbTaint operand)
{
    const SbOp *op = access->op;
    SbUndefinedRows *rows = sb_rows_in_use(checker, access->warp);
    operand.lanes &= access->lanes;
    if (rows)
        sb_bits_define(rows, op->rows[element], sb_op_is_wide(op, element), access->lanes);
    if (operand.lanes)
        sb_note_escape(checker, access->region, operand.origin);
    if (!sb_undefined_shadow(checker, access->region, operand.lanes))
        return;
    for (unsigned turn = 0; turn < SB_WARP_SIZE; turn++)
        if (access->lanes >> sb_update_lane(access, turn) & 1)
            update_lane(checker, access, sb_update_lane(access, turn), element, operand);
}

/* A result may share its row with an operand, so the operands are looked at first. */
static void on_update(SbUndefined *checker, const SbAccess *access)
{
    const SbUndefinedRows *rows = sb_rows_in_use(checker, access->warp);
    unsigned count = access->payload.count, first = access->op->memory.is_swap ? 1 + count : 1;
    SbTaint operands[2] = {0};
    for (unsigned element = 0; rows && element < count; element++)
        operands[element] = rows->taints[sb_op_source(access->op, first + element)];
    for (unsigned element = 0; element < count; element++)
        update_element(checker, access, element, operands[element]);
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

static void reset(const SbUndefined *checker, const SbRegion *region)
{
    const SbUndefinedShadow *shadow = region->shadows[checker->slot];
    if (shadow)
        memset(shadow->marks, 0, region->size);
    if (shadow && shadow->origins)
        memset(shadow->origins, 0, sb_origins_size(region));
}

static void mark_unset_rows(SbUndefined *checker, SbWarp *warp, const SbRoutine *routine, SbLanes lanes)
{
    const SbDecodedKernel *decoded = warp->grid->decoded;
    SbUndefinedRows *rows =
        routine->unset_count > 0 && !checker->follows_races ? sb_undefined_rows(checker, warp) : NULL;
    for (const SbUnsetRow *unset = routine->unset; rows && unset < routine->unset + routine->unset_count; unset++)
        sb_bits_taint(rows, unset->row, decoded->is_wide[unset->row], lanes,
                      sb_new_origin(checker, SB_FROM_REGISTER, warp, sb_first_lane(lanes), &decoded->ops[unset->reader],
                                    NULL, 0));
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
    if (block->tensor_memory)
        reset(checker, &block->tensor_memory->region);
    for (SbWarp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        SbUndefinedRows *rows = sb_rows_in_use(checker, warp);
        reset(checker, &warp->local);
        for (SbRow row = 0; rows && row < decoded->row_count; row++)
            sb_bits_define(rows, row, decoded->is_wide[row], SB_ALL_LANES);
        if (rows) {
            rows->in_use = false;
            rows->in_branch = 0;
        }
        mark_unset_rows(checker, warp, decoded->kernel, warp->live);
    }
}

/* A racing value in a block that was cut short may yet have reached something. */
static void on_block_end(void *state, SbBlock *block)
{
    SbUndefined *checker = state;
    GHashTable *origins = block->shadows[checker->slot];
    if (!origins)
        return;
    GHashTableIter iterator;
    void *origin;
    for (g_hash_table_iter_init(&iterator, origins); g_hash_table_iter_next(&iterator, &origin, NULL);)
        read_of(checker, GPOINTER_TO_UINT(origin))->is_settled |= block->live_warps == 0;
    g_hash_table_remove_all(origins);
}

void sb_undefined_taint_load(SbChecker racing_values, const SbAccess *access, SbLanes lanes)
{
    SbUndefined *checker = racing_values.state;
    SbUndefinedRows *rows = sb_undefined_rows(checker, access->warp);
    SbTaintOrigin origin =
        sb_new_origin(checker, SB_FROM_RACE, access->warp, sb_first_lane(lanes), access->op, NULL, 0);
    for (unsigned i = 0; rows && i < access->payload.count; i++)
        sb_bits_taint(rows, access->payload.rows[i], access->payload.size == 8, lanes, origin);
    void **origins = &access->warp->block->shadows[checker->slot];
    if (!*origins)
        *origins = sb_pool_own(access->warp->grid->arena->pool, g_hash_table_new(NULL, NULL),
                               (GDestroyNotify)g_hash_table_unref);
    g_hash_table_add(*origins, GUINT_TO_POINTER(origin));
}

const SbOp *sb_undefined_used_load(SbChecker racing_values)
{
    return ((const SbUndefined *)racing_values.state)->used_load;
}

bool sb_undefined_saw_block_finish(SbChecker racing_values, const SbOp *load)
{
    const SbUndefined *checker = racing_values.state;
    SbTaintOrigin origin = GPOINTER_TO_UINT(g_hash_table_lookup(checker->origins, load));
    return origin && read_of(checker, origin)->is_settled;
}

void sb_undefined_check_output(SbChecker undefined, SbRegion *output, uint64_t count)
{
    sb_report_undefined_output(undefined.state, output, count, sb_undefined_shadow(undefined.state, output, false));
}

void sb_undefined_forget(SbChecker undefined, SbRegion *region)
{
    SbUndefined *checker = undefined.state;
    if (checker->follows_races)
        return;
    region->starts_undefined = true;
    region->shadows[checker->slot] = NULL;
    SbUndefinedShadow *shadow = sb_undefined_shadow(checker, region, true);
    if (shadow)
        shadow->unknown = true;
}

/* A racing value is followed only within its block, and a slice has none. */
static SbChecker for_slice(void *state, SbSimDevice *slice, size_t slot)
{
    return ((const SbUndefined *)state)->follows_races ? (SbChecker){0} : sb_undefined_checker(slice, slot);
}

/* The origins stay behind, since a slice reports nothing. */
static uint8_t *on_view(void *state, SbRegion *region, SbRegion *view)
{
    SbUndefined *checker = state;
    const SbUndefinedShadow *shadow = sb_undefined_shadow(checker, region, false);
    if (!shadow)
        return NULL;
    SbUndefinedShadow *own = view->shadows[checker->slot] = SB_NEW(view->arena->pool, SbUndefinedShadow, 1);
    *own = (SbUndefinedShadow){shadow->marks, .base = shadow->base};
    return own->marks;
}

SbChecker sb_undefined_checker(SbSimDevice *device, size_t slot)
{
    static const SbHooks hooks = {.for_slice = for_slice,
                                  .on_view = on_view,
                                  .on_block_start = on_block_start,
                                  .on_access = on_access,
                                  .on_tile_load = reads_defined,
                                  .on_copies = on_copies,
                                  .on_spans = sb_undefined_on_spans,
                                  .on_transfer = sb_undefined_on_transfer,
                                  .on_product = sb_undefined_on_product,
                                  .on_call = on_call,
                                  .on_operation = sb_undefined_on_operation,
                                  .on_exchange = sb_undefined_on_exchange,
                                  .on_block_end = on_block_end};
    SbUndefined *checker = SB_NEW(device->state.pool, SbUndefined, 1);
    *checker = (SbUndefined){
        device, slot,
        sb_pool_own(device->state.pool, g_array_new(false, true, sizeof(SbFirstRead)), (GDestroyNotify)g_array_unref),
        sb_pool_own(device->state.pool, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref),
        .branches = sb_pool_own(device->state.pool, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref)};
    g_array_set_size(checker->reads, SB_ORIGIN_UNKNOWN + 1);
    return (SbChecker){&hooks, checker};
}

SbChecker sb_racing_value_checker(SbSimDevice *device, size_t slot)
{
    SbChecker checker = sb_undefined_checker(device, slot);
    ((SbUndefined *)checker.state)->follows_races = true;
    return checker;
}
