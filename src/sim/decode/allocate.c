/* PTX names a new register for every value, so a warp's file would not fit the cache. A register that is set and used
 * within one run of straight-line code therefore shares its row with others; the rest keep their own. */
#include "sim/decode/decoder.h"

typedef struct {
    uint32_t stretch; /* of straight-line code, where it was first seen; from 1 */
    uint32_t last;    /* operation */
    SbRow row;
    bool placed;
} Life;

typedef struct {
    SbDecoder *decoder;
    Life *lives;
    GArray *free[2]; /* narrow and wide rows */
} Allocator;

static void see(Allocator *allocator, SbRow virtual, bool sets, uint32_t stretch, uint32_t at)
{
    Life *life = &allocator->lives[virtual];
    if (life->stretch ? life->stretch != stretch : !sets)
        sb_decoder_virtual(allocator->decoder, virtual)->lasts = true;
    life->stretch = stretch;
    life->last = at;
}

static void find_lives(Allocator *allocator)
{
    const SbDecodedKernel *decoded = allocator->decoder->decoded;
    g_autofree bool *is_target = g_new0(bool, decoded->op_count);
    for (const SbOp *op = decoded->ops; op < decoded->ops + decoded->op_count; op++) {
        if (op->kind == SB_OP_BRANCH)
            is_target[op->target] = true;
        for (uint32_t i = 0; op->kind == SB_OP_BRANCH_TABLE && i < op->target; i++)
            is_target[op->table[i]] = true;
    }
    for (uint32_t at = 0, stretch = 1; at < decoded->op_count; at++) {
        const SbOp *op = &decoded->ops[at];
        stretch += is_target[at];
        see(allocator, op->guard, false, stretch, at);
        for (unsigned i = op->destination_count + op->source_count; i-- > 0;)
            see(allocator, op->rows[i], i < op->destination_count && !op->guard, stretch, at);
    }
}

static SbRow place(Allocator *allocator, SbRow virtual)
{
    Life *life = &allocator->lives[virtual];
    const SbVirtual *about = sb_decoder_virtual(allocator->decoder, virtual);
    GArray *free = allocator->free[about->wide];
    if (life->placed)
        return life->row;
    life->placed = true;
    if (!about->lasts && free->len > 0) {
        life->row = g_array_index(free, SbRow, free->len - 1);
        g_array_set_size(free, free->len - 1);
    } else {
        life->row = allocator->decoder->decoded->row_count;
        allocator->decoder->decoded->row_count += about->wide ? 2 : 1;
    }
    return life->row;
}

static void release(Allocator *allocator, SbRow virtual, uint32_t at)
{
    Life *life = &allocator->lives[virtual];
    const SbVirtual *about = sb_decoder_virtual(allocator->decoder, virtual);
    if (about->lasts || life->last != at)
        return;
    g_array_append_val(allocator->free[about->wide], life->row);
    life->last = UINT32_MAX;
}

/* Rows are freed only after the operation, so a destination never takes the row of a source that dies here. */
static void place_operands(Allocator *allocator, SbOp *op, uint32_t at)
{
    SbRow virtuals[SB_MOST_OPERANDS + 1];
    unsigned count = op->destination_count + op->source_count;
    for (unsigned i = 0; i <= count; i++) {
        SbRow *row = i < count ? &op->rows[i] : &op->guard;
        virtuals[i] = *row;
        *row = place(allocator, *row);
    }
    for (unsigned i = 0; i <= count; i++)
        release(allocator, virtuals[i], at);
}

/* A routine's rows lie together, so that a recursive call can save them. */
static void place_routine(Allocator *allocator, SbRoutine *routine)
{
    SbDecodedKernel *decoded = allocator->decoder->decoded;
    routine->first_row = decoded->row_count;
    routine->frame = place(allocator, routine->frame);
    for (uint32_t at = routine->entry; at < routine->end; at++)
        place_operands(allocator, &decoded->ops[at], at);
    for (size_t i = 0; i < routine->unset_count; i++)
        routine->unset[i].row = allocator->lives[routine->unset[i].row].row;
    routine->end_row = decoded->row_count;
    g_array_set_size(allocator->free[0], 0);
    g_array_set_size(allocator->free[1], 0);
}

void sb_allocate_rows(SbDecoder *decoder)
{
    SbDecodedKernel *decoded = decoder->decoded;
    g_autofree Life *lives = g_new0(Life, decoder->virtuals->len);
    g_autoptr(GArray) narrow = g_array_new(false, false, sizeof(SbRow));
    g_autoptr(GArray) wide = g_array_new(false, false, sizeof(SbRow));
    Allocator allocator = {decoder, lives, {narrow, wide}};
    find_lives(&allocator);
    place(&allocator, SB_ZERO_ROW);
    decoded->exchange = place(&allocator, decoded->exchange);
    decoded->carry = place(&allocator, decoded->carry);
    for (size_t i = 0; i < decoded->preset_count; i++)
        decoded->presets[i].row = place(&allocator, decoded->presets[i].row);
    for (size_t i = 0; i < decoder->image->module->function_count; i++)
        if (decoded->routines[i].present)
            place_routine(&allocator, &decoded->routines[i]);
    decoded->is_wide = SB_NEW(decoder->image->pool, bool, decoded->row_count);
    for (SbRow virtual = 0; virtual < decoder->virtuals->len; virtual ++)
        if (lives[virtual].placed)
            decoded->is_wide[lives[virtual].row] = sb_decoder_virtual(decoder, virtual)->wide;
}
