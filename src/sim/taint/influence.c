/* Labels are kept per row, and those of branches per block, not per thread. That errs towards too many, cheaply; the
 * comparison of real outputs in blame.c removes the excess. */
#include "sim/taint/influence.h"

#include "sim/taint/labels.h"

typedef struct {
    SbLabels labels;
    SbLanes lanes;
} RowLabels;

typedef struct {
    uint32_t number;
    uint16_t phase;   /* barriers passed */
    SbLabels control; /* have decided a branch of one of its threads */
} BlockLabels;

static BlockLabels *block_labels(const SbInfluence *influence, const SbWarp *warp)
{
    return warp->block->shadows[influence->slot];
}

static SbLabels labels_of(const SbInfluence *influence, const SbWarp *warp, SbRow row, SbLanes lanes)
{
    const RowLabels *rows = warp->shadows[influence->slot];
    return rows && rows[row].lanes & lanes ? rows[row].labels : 0;
}

static SbLabels source_labels(const SbInfluence *influence, const SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    SbLabels labels = 0;
    for (unsigned i = 0; warp->traced && i < op->source_count; i++)
        labels |= labels_of(influence, warp, sb_op_source(op, i), lanes);
    return labels;
}

static void label_results(SbInfluence *influence, SbWarp *warp, const SbOp *op, SbLanes lanes, SbLabels labels,
                          bool add)
{
    void **shadow = &warp->shadows[influence->slot];
    if (labels && !*shadow)
        *shadow = SB_NEW(warp->grid->arena->pool, RowLabels, warp->grid->decoded->row_count);
    warp->traced |= (labels != 0) << influence->slot;
    for (unsigned i = 0; *shadow && i < op->destination_count; i++) {
        RowLabels *row = (RowLabels *)*shadow + op->rows[i];
        row->lanes &= add ? SB_ALL_LANES : ~lanes;
        row->labels = (row->lanes ? row->labels : 0) | labels;
        row->lanes |= labels ? lanes : 0;
    }
}

static void add_control_dependence(SbInfluence *influence, const SbWarp *warp, SbLabels labels)
{
    block_labels(influence, warp)->control |= labels;
    influence->control_dependent |= labels;
}

static void on_operation(void *state, SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    SbInfluence *influence = state;
    if (!warp->shadows[influence->slot])
        return;
    if (op->guard)
        add_control_dependence(influence, warp, labels_of(influence, warp, op->guard, warp->active));
    SbLabels labels = source_labels(influence, warp, op, lanes);
    if (op->kind == SB_OP_BARRIER || op->kind == SB_OP_BRANCH_TABLE || op->kind == SB_OP_CALL)
        add_control_dependence(influence, warp, labels);
    if (op->kind != SB_OP_ATOMIC)
        label_results(influence, warp, op, lanes, labels, false);
}

static void on_exchange(void *state, SbWarp *warp, const SbOp *op, SbLanes lanes,
                        G_GNUC_UNUSED const SbLanes *source_lanes)
{
    label_results(state, warp, op, lanes, source_labels(state, warp, op, SB_ALL_LANES), true);
}

static size_t word_count(const SbRegion *region)
{
    return region->size / SB_LABEL_WORD + 1;
}

/* Makes the arrays that are asked for. NULL if there is no room. */
static SbWordLabels *words_of(SbInfluence *influence, SbRegion *region, bool labels, bool writers)
{
    if (!region->shadows[influence->slot])
        region->shadows[influence->slot] = SB_NEW(region->arena->pool, SbWordLabels, 1);
    SbWordLabels *words = region->shadows[influence->slot];
    if (labels && !words->labels)
        words->labels = sb_arena_allocate(region->arena, word_count(region) * sizeof(SbLabels));
    if (writers && !words->writers)
        words->writers = sb_arena_allocate(region->arena, word_count(region) * sizeof(SbWriter));
    return (labels && !words->labels) || (writers && !words->writers) ? NULL : words;
}

static SbLabels read_labels(const SbInfluence *influence, const SbRegion *region, uint64_t offset, uint64_t size)
{
    const SbWordLabels *words = region->shadows[influence->slot];
    SbLabels labels = 0;
    for (uint64_t word = offset / SB_LABEL_WORD; words && words->labels && word * SB_LABEL_WORD < offset + size; word++)
        labels |= words->labels[word];
    return labels;
}

static bool has_labels(const SbInfluence *influence, const SbRegion *region)
{
    const SbWordLabels *words = region->shadows[influence->slot];
    return words && words->labels;
}

static void write_labels(SbInfluence *influence, SbRegion *region, uint64_t offset, uint64_t size, SbLabels labels,
                         bool add)
{
    SbWordLabels *words = labels || has_labels(influence, region) ? words_of(influence, region, true, false) : NULL;
    for (uint64_t word = offset / SB_LABEL_WORD; words && word * SB_LABEL_WORD < offset + size; word++)
        words->labels[word] = (add || size < SB_LABEL_WORD ? words->labels[word] : 0) | labels;
}

static size_t label_for(SbInfluence *influence, const SbAccess *access, SbLabelKind kind)
{
    SbLabel label = {.kind = kind, .place = sb_place_of(access->warp, sb_first_lane(access->lanes), access->op)};
    for (size_t i = 0; i < influence->labels->len; i++) {
        const SbLabel *known = &g_array_index(influence->labels, SbLabel, i);
        if (known->place == label.place && known->kind == kind)
            return i;
    }
    g_array_append_val(influence->labels, label);
    return influence->labels->len - 1;
}

static void note_contention(SbInfluence *influence, const SbAccess *access, unsigned lane, size_t index)
{
    SbLabel *label = &g_array_index(influence->labels, SbLabel, index);
    if (label->role)
        return;
    const char *action = access->kind == SB_ACCESS_UPDATE ? "atomic"
                         : access->kind == SB_ACCESS_READ ? "read"
                                                          : "write";
    label->role = sb_site_of(access->warp, lane, access->op, action).role;
    label->subject = sb_region_name(influence->device, access->region);
    label->element = sb_element_name(influence->device, access->region, (int64_t)access->offsets[lane]);
}

static unsigned arithmetic_number(SbInfluence *influence, const SbAtomicOp *atomic)
{
    unsigned number = 1;
    while (number < SB_ARITHMETICS - 1 && influence->arithmetics[number].apply &&
           influence->arithmetics[number].apply != atomic->apply)
        number++;
    influence->arithmetics[number] = *atomic;
    return number;
}

static SbWriter *last_writer(const SbInfluence *influence, const SbAccess *access, unsigned lane)
{
    const SbWordLabels *words = access->region->shadows[influence->slot];
    return &words->writers[access->offsets[lane] / SB_LABEL_WORD];
}

/* Whether another thread has written the word since the device last synchronised, with no barrier of this block since.
 */
static bool contends(SbInfluence *influence, const SbAccess *access, unsigned lane, bool writes)
{
    SbWordLabels *words = words_of(influence, access->region, false, writes);
    if (!words || !words->writers)
        return false;
    const BlockLabels *block = block_labels(influence, access->warp);
    SbWriter *last = last_writer(influence, access, lane);
    SbWriter self = {block->number, block->phase, sb_thread_of(access->warp, lane), 0};
    bool contended = last->block == self.block
                         ? last->phase == self.phase && last->thread != self.thread
                         : (access->region->space == SB_SPACE_GLOBAL || access->warp->block->cluster->size > 1) &&
                               last->block >= influence->first_block;
    if (writes)
        *last = self;
    return contended;
}

static void note_output(SbInfluence *influence, const SbAccess *access, SbLabels labels)
{
    const SbBuffer *buffer = access->region->buffer;
    if (!labels || !buffer || buffer->output_count == 0)
        return;
    SbLabels direct = source_labels(influence, access->warp, access->op, access->lanes);
    for (size_t i = 0; i < influence->labels->len; i++) {
        SbLabel *label = &g_array_index(influence->labels, SbLabel, i);
        if ((label->stores_directly ? direct : labels) & sb_label_bit(i))
            label->store_place = sb_place_of(access->warp, sb_first_lane(access->lanes), access->op);
        label->stores_directly |= (direct & sb_label_bit(i)) != 0;
    }
}

static bool reads_an_atomic(const SbInfluence *influence, const SbAccess *access)
{
    const SbWordLabels *words = access->region->shadows[influence->slot];
    SB_EACH_LANE (lane, words && words->writers ? access->lanes : 0)
        if (last_writer(influence, access, lane)->arithmetic)
            return true;
    return false;
}

static void on_read(SbInfluence *influence, const SbAccess *access)
{
    const SbMemoryUse *use = &access->op->memory;
    SbLabels labels = 0;
    SB_EACH_LANE (lane, has_labels(influence, access->region) ? access->lanes : 0)
        labels |= read_labels(influence, access->region, access->offsets[lane], access->size);
    if (access->op->kind == SB_OP_LOAD &&
        (use->strength == SB_ATOMIC || use->idioms.polls || use->idioms.is_tested ||
         (use->strength == SB_VOLATILE && reads_an_atomic(influence, access))) &&
        !use->idioms.seeds_swap) {
        size_t index = label_for(influence, access, SB_LABEL_ARRIVAL);
        labels |= sb_label_bit(index);
        SB_EACH_LANE (lane, access->lanes)
            if (contends(influence, access, lane, false))
                note_contention(influence, access, lane, index);
    }
    if (labels)
        label_results(influence, access->warp, access->op, access->lanes, labels, true);
}

/* What a write's value, address and very existence depend on. */
static SbLabels write_causes(SbInfluence *influence, const SbAccess *access)
{
    if (access->warp->traced)
        influence->control_dependent |= labels_of(influence, access->warp, sb_op_source(access->op, 0), access->lanes);
    return source_labels(influence, access->warp, access->op, access->lanes) |
           block_labels(influence, access->warp)->control;
}

static void on_write(SbInfluence *influence, const SbAccess *access)
{
    const SbMemoryUse *use = &access->op->memory;
    SbLabels causes = write_causes(influence, access);
    bool guarded_sum = use->idioms.accumulates && block_labels(influence, access->warp)->control;
    if (!causes && use->strength == SB_PLAIN && !has_labels(influence, access->region))
        return;
    SB_EACH_LANE (lane, access->lanes) {
        SbLabels labels = causes;
        if ((guarded_sum || use->strength != SB_PLAIN) && contends(influence, access, lane, true) &&
            (guarded_sum || use->strength == SB_ATOMIC)) {
            size_t index = label_for(influence, access, guarded_sum ? SB_LABEL_GUARDED_SUM : SB_LABEL_ARRIVAL);
            note_contention(influence, access, lane, index);
            labels |= sb_label_bit(index);
        }
        write_labels(influence, access->region, access->offsets[lane], access->size, labels, false);
    }
    note_output(influence, access, causes);
}

/* `operands` are the labels of values that come from memory. */
static void on_update(SbInfluence *influence, const SbAccess *access, const SbAtomicOp *atomic, SbLabels operands)
{
    const SbOp *op = access->op;
    bool rounds = atomic->is_float || op->memory.idioms.accumulates;
    size_t index = label_for(influence, access, rounds ? SB_LABEL_ROUNDING : SB_LABEL_ARRIVAL);
    SbLabels causes = write_causes(influence, access) | operands, found = sb_label_bit(index);
    unsigned arithmetic = arithmetic_number(influence, atomic);
    if (!words_of(influence, access->region, false, true))
        return;
    SB_EACH_LANE (lane, access->lanes) {
        SbWriter *last = last_writer(influence, access, lane);
        bool commutes = atomic->commutes && last->arithmetic == arithmetic;
        bool contended = contends(influence, access, lane, true);
        last->arithmetic = arithmetic;
        if (contended)
            note_contention(influence, access, lane, index);
        found |= read_labels(influence, access->region, access->offsets[lane], access->size);
        write_labels(influence, access->region, access->offsets[lane], access->size,
                     causes | (contended && !commutes ? sb_label_bit(index) : 0), true);
    }
    note_output(influence, access, causes);
    /* Whether a sum's swap has to be tried again changes nothing but the sum. */
    bool matters = op->memory.idioms.result_is_used && !op->memory.idioms.accumulates;
    label_results(influence, access->warp, op, access->lanes, matters ? found | causes : 0, false);
}

static void on_access(void *state, const SbAccess *access)
{
    if (access->kind == SB_ACCESS_UPDATE)
        on_update(state, access, access->op->atomic, 0);
    else if (((SbInfluence *)state)->labels->len == 0 && access->op->memory.strength == SB_PLAIN)
        return;
    else if (access->kind == SB_ACCESS_READ)
        on_read(state, access);
    else if (access->kind == SB_ACCESS_WRITE)
        on_write(state, access);
}

static bool has_no_labels(const void *state)
{
    return ((const SbInfluence *)state)->labels->len == 0;
}

static bool on_tile_load(void *state, G_GNUC_UNUSED const SbAccess *rows)
{
    return has_no_labels(state);
}

static bool on_copies(void *state, G_GNUC_UNUSED const SbAccess *read, G_GNUC_UNUSED const SbAccess *write)
{
    return has_no_labels(state);
}

/* A slice makes no label, but would have to pass on those of earlier ones. */
static bool forbids_slices(void *state)
{
    return !has_no_labels(state);
}

static void on_transfer(void *state, const SbTransfer *transfer)
{
    SbInfluence *influence = state;
    const SbAtomicOp *reduction = transfer->reduction;
    if (!reduction && influence->labels->len == 0)
        return;
    SbAccess access = {transfer->warp, transfer->op, transfer->to, SB_ACCESS_UPDATE,
                       .lanes = sb_lane_bit(transfer->lane)};
    SbLabels causes = write_causes(influence, &access), all = causes;
    uint64_t step = reduction ? MAX(reduction->size, SB_LABEL_WORD) : SB_LABEL_WORD;
    for (uint64_t done = 0; done < transfer->size; done += step) {
        access.size = MIN(step, transfer->size - done);
        access.offsets[transfer->lane] = transfer->to_offset + done;
        SbLabels labels =
            transfer->from ? read_labels(influence, transfer->from, transfer->from_offset + done, access.size) : 0;
        all |= labels;
        if (reduction)
            on_update(influence, &access, reduction, labels);
        else
            write_labels(influence, transfer->to, transfer->to_offset + done, access.size, causes | labels, false);
    }
    note_output(influence, &access, all);
}

void sb_influence_copy(SbChecker checker, SbRegion *to, uint64_t to_offset, const SbRegion *from, uint64_t from_offset,
                       uint64_t size)
{
    SbInfluence *influence = checker.state;
    if (!has_labels(influence, to) && !(from && has_labels(influence, from)))
        return;
    for (uint64_t done = 0, step; done < size; done += step) {
        step = MIN(SB_LABEL_WORD - (to_offset + done) % SB_LABEL_WORD, size - done);
        SbLabels labels = from ? read_labels(influence, from, from_offset + done, step) : 0;
        write_labels(influence, to, to_offset + done, step, labels, false);
    }
}

static SbLabels labels_in(const SbInfluence *influence, const SbSpan *spans, size_t count)
{
    SbLabels labels = 0;
    for (size_t i = 0; influence->labels->len > 0 && i < count; i++)
        labels |= read_labels(influence, spans[i].region, spans[i].offset, spans[i].size);
    return labels;
}

static void on_spans(void *state, const SbSpanAccess *access)
{
    SbLanes own = sb_lane_bit(access->lane);
    if (access->op->kind != SB_OP_TEXTURE)
        return;
    if (access->kind == SB_ACCESS_READ)
        return label_results(state, access->warp, access->op, own, labels_in(state, access->spans, access->count),
                             true);
    SbLabels labels = source_labels(state, access->warp, access->op, own) | block_labels(state, access->warp)->control;
    write_labels(state, access->spans->region, access->spans->offset, access->spans->size, labels,
                 access->kind == SB_ACCESS_UPDATE);
}

static void on_product(void *state, const SbProduct *product)
{
    SbLabels labels = labels_in(state, product->chunks, product->chunk_count) |
                      labels_in(state, product->cells_read, product->read_count) |
                      source_labels(state, product->warp, product->op, SB_ALL_LANES);
    label_results(state, product->warp, product->op, SB_ALL_LANES, labels, true);
    for (const SbSpan *span = product->cells_written; span < product->cells_written + product->write_count; span++)
        write_labels(state, span->region, span->offset, span->size, labels, false);
}

static void on_sync(void *state, const SbSync *sync)
{
    block_labels(state, sync->warp)->phase += sync->kind == SB_SYNC_BLOCK;
}

static void on_synchronize(void *state)
{
    SbInfluence *influence = state;
    influence->first_block = influence->blocks + 1;
}

static void reset(const SbInfluence *influence, const SbRegion *region)
{
    if (has_labels(influence, region))
        memset(((SbWordLabels *)region->shadows[influence->slot])->labels, 0, word_count(region) * sizeof(SbLabels));
}

static void on_block_start(void *state, SbBlock *block)
{
    SbInfluence *influence = state;
    if (!block->shadows[influence->slot])
        block->shadows[influence->slot] = SB_NEW(block->grid->arena->pool, BlockLabels, 1);
    *block_labels(influence, block->warps) = (BlockLabels){.number = ++influence->blocks};
    for (size_t i = 0; i < block->grid->decoded->shared_count; i++)
        reset(influence, &block->shared[i]);
    if (block->tensor_memory)
        reset(influence, &block->tensor_memory->region);
    for (SbWarp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        reset(influence, &warp->local);
        if (warp->shadows[influence->slot])
            memset(warp->shadows[influence->slot], 0, block->grid->decoded->row_count * sizeof(RowLabels));
    }
}

SbChecker sb_influence_checker(SbSimDevice *device, size_t slot)
{
    static const SbHooks hooks = {.on_synchronize = on_synchronize,
                                  .forbids_slices = forbids_slices,
                                  .on_block_start = on_block_start,
                                  .on_access = on_access,
                                  .on_tile_load = on_tile_load,
                                  .on_copies = on_copies,
                                  .on_spans = on_spans,
                                  .on_transfer = on_transfer,
                                  .on_product = on_product,
                                  .on_sync = on_sync,
                                  .on_operation = on_operation,
                                  .on_exchange = on_exchange};
    SbInfluence *influence = SB_NEW(device->state.pool, SbInfluence, 1);
    *influence = (SbInfluence){
        .device = device,
        .slot = slot,
        .first_block = 1,
        .labels =
            sb_pool_own(device->state.pool, g_array_new(false, false, sizeof(SbLabel)), (GDestroyNotify)g_array_unref),
    };
    return (SbChecker){&hooks, influence};
}
