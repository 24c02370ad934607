/* Recognises what a memory access is for, where the rules or the scheduler depend on it: see SbMemoryUse.
 * It follows values forward through the operations as they are laid out, which suits what compilers emit. */
#include "sim/decode/flatten.h"

/* Operations to look through after an access that lies in no loop, and the longest loop that counts as a wait. */
enum { HORIZON = 96, LONGEST_WAIT = 1024 };
/* Operations through which two addresses are compared. */
enum { DEEPEST_ADDRESS = 10 };

typedef struct {
    SbOp *ops;
    uint32_t end;
    const SbOp **definitions; /* by row: the one operation that sets it; else NULL */
    uint32_t *marks;          /* by row: `search` if it derives from the access under study */
    uint32_t search;
    bool handed_on; /* something derived has been stored to shared memory */
} Study;

typedef struct {
    uint32_t head, tail;
} Loop;

static bool is_derived(const Study *study, SbRow row)
{
    return row != SB_ZERO_ROW && study->marks[row] == study->search;
}

static void mark_results(Study *study, const SbOp *op)
{
    for (unsigned i = 0; i < op->destination_count; i++)
        study->marks[op->rows[i]] = study->search;
}

static bool reads_derived(const Study *study, const SbOp *op)
{
    for (unsigned i = 0; i < op->source_count; i++)
        if (is_derived(study, sb_op_source(op, i)))
            return true;
    return false;
}

static void start(Study *study, const SbOp *access)
{
    study->search++;
    study->handed_on = false;
    mark_results(study, access);
}

static void follow(Study *study, const SbOp *op)
{
    if (op->kind != SB_OP_LOAD && op->kind != SB_OP_ATOMIC && reads_derived(study, op))
        mark_results(study, op);
}

static bool is_shared(const SbOp *op, SbOpKind kind)
{
    return op->kind == kind && op->memory.space == SB_SPACE_SHARED;
}

/* Takes any later load from shared memory for one of what was stored there. */
static void follow_through_shared(Study *study, const SbOp *op)
{
    study->handed_on |= is_shared(op, SB_OP_STORE) && is_derived(study, sb_op_source(op, 1));
    if (study->handed_on && is_shared(op, SB_OP_LOAD))
        mark_results(study, op);
}

static bool is_copy(const SbOp *op)
{
    return op->kind == SB_OP_COMPUTE && op->source_count == 1 && op->form->flow == SB_FLOW_MOVES_BITS;
}

/* Where to stop looking. Unoptimised code is mostly copies and jumps, so those do not count. */
static uint32_t horizon(const Study *study, uint32_t access)
{
    uint32_t at = access;
    for (unsigned counted = 0; counted < HORIZON && at < MIN(study->end, access + LONGEST_WAIT); at++)
        counted += !is_copy(&study->ops[at]) && study->ops[at].kind != SB_OP_BRANCH;
    return at;
}

/* The innermost one; its tail is 0 if there is none. Several branches may lead back to its head. */
static Loop enclosing_loop(const Study *study, uint32_t at)
{
    Loop loop = {0};
    for (uint32_t i = at; i < MIN(study->end, at + LONGEST_WAIT); i++) {
        const SbOp *op = &study->ops[i];
        if (op->kind == SB_OP_BRANCH && op->target <= at && (!loop.tail || op->target >= loop.head))
            loop = (Loop){op->target, i};
    }
    return at - loop.head < LONGEST_WAIT ? loop : (Loop){0};
}

static bool leaves_or_repeats(const Study *study, Loop loop, uint32_t at)
{
    const SbOp *op = &study->ops[at];
    if (op->kind != SB_OP_BRANCH)
        return op->kind == SB_OP_EXIT || op->kind == SB_OP_RETURN;
    /* `@p bra stay; bra leave;` is the same test, turned round. */
    const SbOp *next = op + 1;
    return op->target <= loop.head || op->target > loop.tail ||
           (next->kind == SB_OP_BRANCH && !next->guard && (next->target <= loop.head || next->target > loop.tail));
}

static bool polls(Study *study, uint32_t access)
{
    Loop loop = enclosing_loop(study, access);
    bool decides = false;
    start(study, &study->ops[access]);
    for (int pass = 0; loop.tail && pass < 2; pass++)
        for (uint32_t at = loop.head; at <= loop.tail; at++) {
            const SbOp *op = &study->ops[at];
            /* Lanes that pass values round through volatile shared memory are computing, not waiting. */
            if (is_shared(op, SB_OP_STORE) && op->memory.strength == SB_VOLATILE &&
                study->ops[access].memory.strength == SB_VOLATILE && reads_derived(study, op))
                return false;
            follow(study, op);
            decides |= is_derived(study, op->guard) && leaves_or_repeats(study, loop, at);
        }
    return decides;
}

/* One thread may draw a ticket, and hand it to its block through shared memory. */
static bool is_tested(Study *study, uint32_t access)
{
    start(study, &study->ops[access]);
    for (uint32_t at = access + 1, end = horizon(study, access); at < end; at++) {
        const SbOp *op = &study->ops[at];
        follow(study, op);
        if (study->ops[access].kind == SB_OP_ATOMIC)
            follow_through_shared(study, op);
        if (is_derived(study, op->guard))
            return true;
    }
    return false;
}

static bool moves_bits(const SbOp *op)
{
    return op->kind == SB_OP_COMPUTE && op->form->flow != SB_FLOW_ALL;
}

/* A wrong first guess only costs a turn, so there has to be a loop, whose first turn may stand before it. */
static bool seeds_swap(Study *study, uint32_t access)
{
    bool seeded = false;
    start(study, &study->ops[access]);
    for (uint32_t at = access + 1, end = horizon(study, access); at < end; at++) {
        const SbOp *op = &study->ops[at];
        if (op->kind == SB_OP_ATOMIC && op->memory.is_swap) {
            seeded |= op->memory.result_is_used && is_derived(study, sb_op_source(op, 1));
            if (seeded && op->memory.polls)
                return true;
        }
        if (moves_bits(op))
            follow(study, op);
    }
    return false;
}

static bool rounds(const SbOp *op)
{
    return op->kind == SB_OP_COMPUTE && !is_copy(op) && SB_PTX_IS(op->instruction, "add.", "sub.", "mul.", "fma.") &&
           SB_PTX_IS(op->instruction, ".f16", ".bf16", ".f32", ".f64");
}

/* Whether two rows are computed alike, as an address is that a compiler works out twice. */
static bool same_value(const Study *study, SbRow a, SbRow b, unsigned depth)
{
    const SbOp *first = study->definitions[a], *second = study->definitions[b];
    if (a == b || depth == 0)
        return a == b;
    if (first && is_copy(first))
        return same_value(study, sb_op_source(first, 0), b, depth - 1);
    if (second && is_copy(second))
        return same_value(study, a, sb_op_source(second, 0), depth - 1);
    bool same = first && second && first->kind == SB_OP_COMPUTE && second->kind == SB_OP_COMPUTE &&
                first->source_count == second->source_count &&
                strcmp(first->instruction->mnemonic, second->instruction->mnemonic) == 0;
    for (unsigned i = 0; same && i < first->source_count; i++)
        same = same_value(study, sb_op_source(first, i), sb_op_source(second, i), depth - 1);
    return same;
}

/* Triton may rearrange a tile through shared memory first, so that another thread stores what this one loaded. */
static bool writes_back(const Study *study, const SbOp *load, const SbOp *op)
{
    if (op->kind != SB_OP_STORE)
        return false;
    if (study->handed_on && load->memory.space == SB_SPACE_GLOBAL && op->memory.space == SB_SPACE_GLOBAL)
        return true;
    return op->memory.offset == load->memory.offset &&
           same_value(study, sb_op_source(op, 0), sb_op_source(load, 0), DEEPEST_ADDRESS);
}

/* Marks the store or the swap that writes back a rounded function of what was loaded. */
static void find_accumulation(Study *study, uint32_t access)
{
    const SbOp *load = &study->ops[access];
    bool rounded = false;
    start(study, load);
    for (uint32_t at = access + 1, end = horizon(study, access); at < end; at++) {
        SbOp *op = &study->ops[at];
        if (rounded)
            follow_through_shared(study, op);
        if (!reads_derived(study, op))
            continue;
        rounded = rounded || rounds(op);
        follow(study, op);
        op->memory.accumulates |= rounded && (op->memory.is_swap || writes_back(study, load, op));
    }
}

static bool swap_accumulates(Study *study, uint32_t access)
{
    Loop loop = enclosing_loop(study, access);
    start(study, &study->ops[access]);
    for (int pass = 0; loop.tail && pass < 2; pass++)
        for (uint32_t at = loop.head; at <= loop.tail; at++) {
            if (reads_derived(study, &study->ops[at]) && rounds(&study->ops[at]))
                return true;
            follow(study, &study->ops[at]);
        }
    return false;
}

static bool reads_others(const SbOp *op)
{
    return (op->kind == SB_OP_LOAD || op->kind == SB_OP_ATOMIC) && op->memory.space <= SB_SPACE_SHARED;
}

/* A compiler peels and unrolls loops, so what holds for one copy of a source expression holds for them all. */
static void share_polling(const Study *study, const SbOp *polling)
{
    const SbPtxOrigin *origin = polling->instruction->origin;
    for (SbOp *op = study->ops; origin && op < study->ops + study->end; op++)
        if (op->kind == polling->kind && op->place == polling->place && op->memory.is_tested &&
            op->memory.strength == polling->memory.strength)
            op->memory.polls = true;
}

static void find_used_results(Study *study)
{
    study->search++;
    for (const SbOp *op = study->ops; op < study->ops + study->end; op++)
        for (unsigned i = 0; i < op->source_count; i++)
            study->marks[sb_op_source(op, i)] = study->search;
    for (SbOp *op = study->ops; op < study->ops + study->end; op++)
        op->memory.result_is_used = op->kind == SB_OP_ATOMIC && is_derived(study, op->rows[0]);
}

static void find_indirect_accesses(Study *study)
{
    study->search++;
    for (int pass = 0; pass < 2; pass++)
        for (SbOp *op = study->ops; op < study->ops + study->end; op++) {
            op->memory.is_indirect = op->source_count > 0 && is_derived(study, sb_op_source(op, 0));
            if (reads_others(op) || reads_derived(study, op))
                mark_results(study, op);
        }
}

static void find_definitions(Study *study)
{
    study->search++;
    for (const SbOp *op = study->ops; op < study->ops + study->end; op++)
        for (unsigned i = 0; i < op->destination_count; i++) {
            study->definitions[op->rows[i]] = is_derived(study, op->rows[i]) ? NULL : op;
            study->marks[op->rows[i]] = study->search;
        }
}

/* Each step builds on those before it. */
static void study_accesses(Study *study)
{
    find_definitions(study);
    find_used_results(study);
    find_indirect_accesses(study);
    for (uint32_t at = 0; at < study->end; at++)
        if (reads_others(&study->ops[at]) && study->ops[at].memory.strength != SB_PLAIN)
            study->ops[at].memory.is_tested = is_tested(study, at);
    for (uint32_t at = 0; at < study->end; at++) {
        SbOp *op = &study->ops[at];
        if (!reads_others(op) || op->memory.strength == SB_PLAIN)
            continue;
        op->memory.accumulates = op->memory.is_swap && swap_accumulates(study, at);
        if (!op->memory.polls && polls(study, at)) {
            op->memory.polls = true;
            share_polling(study, op);
        }
    }
    for (uint32_t at = 0; at < study->end; at++)
        if (reads_others(&study->ops[at]) && study->ops[at].kind == SB_OP_LOAD) {
            study->ops[at].memory.seeds_swap = seeds_swap(study, at);
            find_accumulation(study, at);
        }
}

/* An access in a function that is called from several places has the idioms of them all. */
static void study_function(SbProgram *program, const SbPtxFunction *function, bool *covered)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbFlat flat = sb_flatten(pool, program, function, covered);
    study_accesses(&(Study){.ops = flat.ops,
                            .end = flat.op_count,
                            .definitions = SB_NEW(pool, const SbOp *, flat.row_count),
                            .marks = SB_NEW(pool, uint32_t, flat.row_count)});
    for (size_t i = 0; i < flat.op_count; i++) {
        const SbMemoryUse *found = &flat.ops[i].memory;
        SbMemoryUse *use = &program->ops[flat.origins[i]].memory;
        use->is_indirect |= found->is_indirect;
        use->result_is_used |= found->result_is_used;
        use->polls |= found->polls;
        use->is_tested |= found->is_tested;
        use->seeds_swap |= found->seeds_swap;
        use->accumulates |= found->accumulates;
    }
}

void sb_recognise_idioms(SbDecoder *decoder, const SbPtxFunction *kernel)
{
    const SbPtxModule *module = decoder->image->module;
    g_autofree bool *covered = g_new0(bool, module->function_count);
    study_function(decoder->program, kernel, covered);
    for (size_t i = 0; i < module->function_count; i++)
        if (decoder->program->routines[i].present && !covered[i])
            study_function(decoder->program, module->functions[i], covered);
}
