#include "sim/decode/flatten.h"

/* Past these, a call stays a call. */
enum { DEEPEST = 24, MOST_OPS = 1 << 17 };

typedef struct Activation {
    const SbRoutine *routine;
    const struct Activation *caller;
    const SbCallSlots *call;
    unsigned depth;
    GHashTable *rows; /* its registers, and places in its frame, to the flat rows */
} Activation;

typedef struct {
    SbPool *pool;
    const SbProgram *program;
    bool *covered;
    SbFlat flat;
    size_t origin_count;
} Flattener;

typedef enum { REGISTER, PARAMETER, SPILL } Storage;

static SbRow row_for(Flattener *flattener, const Activation *activation, Storage storage, uint32_t place)
{
    if (storage == REGISTER && place == SB_ZERO_ROW)
        return SB_ZERO_ROW;
    void *key = GSIZE_TO_POINTER((size_t)storage << 32 | place);
    if (!g_hash_table_contains(activation->rows, key))
        g_hash_table_insert(activation->rows, key, GUINT_TO_POINTER(flattener->flat.row_count++));
    return GPOINTER_TO_UINT(g_hash_table_lookup(activation->rows, key));
}

/* Moves `*offset` from one of the callee's slots to the caller's. */
static bool find_in_caller(const SbSlot *own, const SbSlot *callers, size_t count, uint32_t *offset)
{
    for (size_t i = 0; i < count; i++)
        if (*offset - own[i].offset < own[i].size) {
            *offset += callers[i].offset - own[i].offset;
            return true;
        }
    return false;
}

static SbRow parameter_row(Flattener *flattener, const Activation *activation, uint32_t offset)
{
    const SbCallSlots *own = &activation->routine->signature, *call = activation->call;
    bool is_callers =
        call && (find_in_caller(own->params, call->params, MIN(own->param_count, call->param_count), &offset) ||
                 find_in_caller(own->results, call->results, MIN(own->result_count, call->result_count), &offset));
    return row_for(flattener, is_callers ? activation->caller : activation, PARAMETER, offset);
}

static SbOp *append(Flattener *flattener, uint32_t origin, unsigned destinations, unsigned sources)
{
    SbFlat *flat = &flattener->flat;
    *SB_APPEND(flattener->pool, flat->origins, flattener->origin_count) = origin;
    SbOp *op = SB_APPEND(flattener->pool, flat->ops, flat->op_count);
    *op = flattener->program->ops[origin];
    op->destination_count = destinations;
    op->source_count = sources;
    op->rows = SB_NEW(flattener->pool, SbRow, destinations + sources);
    return op;
}

/* Where a load or a store goes; REGISTER for any place but its own frame. Compilers spill through %SP. */
static Storage storage_of(const SbOp *op, const SbRoutine *routine)
{
    if (op->kind != SB_OP_LOAD && op->kind != SB_OP_STORE)
        return REGISTER;
    if (sb_op_source(op, 0) == routine->frame)
        return PARAMETER;
    const SbPtxOperand *address = &op->instruction->operands[op->kind == SB_OP_LOAD];
    return g_strcmp0(address->items->name, "%SP") == 0 ? SPILL : REGISTER;
}

static void append_moves(Flattener *flattener, const Activation *activation, uint32_t at, Storage storage)
{
    static const SbForm move = {.flow = SB_FLOW_MOVES_BITS};
    const SbOp *access = &flattener->program->ops[at];
    bool loads = access->kind == SB_OP_LOAD;
    for (unsigned i = 0; i < access->memory.element_count; i++) {
        uint32_t offset = access->memory.offset + i * access->memory.element_size;
        SbOp *op = append(flattener, at, 1, 1);
        *op = (SbOp){SB_OP_COMPUTE, 1, 1, .rows = op->rows, .instruction = op->instruction, .form = &move};
        op->rows[loads] = storage == SPILL ? row_for(flattener, activation, SPILL, offset)
                                           : parameter_row(flattener, activation, offset);
        op->rows[!loads] = row_for(flattener, activation, REGISTER, access->rows[loads ? i : 1 + i]);
    }
}

static void append_copy(Flattener *flattener, const Activation *activation, uint32_t at)
{
    const SbOp *original = &flattener->program->ops[at];
    SbOp *op = append(flattener, at, original->destination_count, original->source_count);
    op->guard = row_for(flattener, activation, REGISTER, original->guard);
    for (unsigned i = 0; i < op->destination_count + op->source_count; i++)
        op->rows[i] = row_for(flattener, activation, REGISTER, original->rows[i]);
}

/* NULL unless the operation is a call that is written out. */
static const SbPtxFunction *callee_to_expand(const Flattener *flattener, const Activation *activation, const SbOp *op)
{
    const SbPtxFunction *callee = op->kind == SB_OP_CALL ? sb_op_callee(op) : NULL;
    if (!callee || activation->depth == DEEPEST || flattener->flat.op_count > MOST_OPS)
        return NULL;
    for (; activation; activation = activation->caller)
        if (activation->routine == &flattener->program->routines[callee->index])
            return NULL;
    return callee;
}

/* `starts` has the flat place of each of the routine's operations, and of its end. */
static void link_branches(Flattener *flattener, const Activation *activation, const uint32_t *starts)
{
    const SbRoutine *routine = activation->routine;
    for (uint32_t at = routine->entry; at < routine->end; at++) {
        const SbOp *original = &flattener->program->ops[at];
        if (original->kind != SB_OP_BRANCH && (original->kind != SB_OP_RETURN || !activation->caller))
            continue;
        SbOp *op = &flattener->flat.ops[starts[at - routine->entry]];
        op->target = starts[(original->kind == SB_OP_BRANCH ? original->target : routine->end) - routine->entry];
        op->kind = SB_OP_BRANCH;
    }
}

static void expand(Flattener *flattener, const SbPtxFunction *function, const Activation *caller,
                   const SbCallSlots *call)
{
    const SbRoutine *routine = &flattener->program->routines[function->index];
    g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
    g_autofree uint32_t *starts = g_new0(uint32_t, routine->end - routine->entry + 1);
    Activation activation = {routine, caller, call, caller ? caller->depth + 1 : 0, rows};
    flattener->covered[function->index] = true;
    for (uint32_t at = routine->entry; at < routine->end; at++) {
        const SbOp *op = &flattener->program->ops[at];
        const SbPtxFunction *callee = callee_to_expand(flattener, &activation, op);
        Storage storage = storage_of(op, routine);
        starts[at - routine->entry] = flattener->flat.op_count;
        if (callee)
            expand(flattener, callee, &activation, op->call);
        else if (storage != REGISTER)
            append_moves(flattener, &activation, at, storage);
        else
            append_copy(flattener, &activation, at);
    }
    starts[routine->end - routine->entry] = flattener->flat.op_count;
    link_branches(flattener, &activation, starts);
}

SbFlat sb_flatten(SbPool *pool, const SbProgram *program, const SbPtxFunction *function, bool *covered)
{
    Flattener flattener = {.pool = pool, .program = program, .flat.row_count = SB_ZERO_ROW + 1};
    flattener.covered = covered;
    expand(&flattener, function, NULL, NULL);
    return flattener.flat;
}
