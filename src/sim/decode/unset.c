/* Finds the registers that a function can read before it has set them: those that are live at its entry. A compiler
 * leaves them unset when the source never initialised a variable. */
#include "sim/decode/decoder.h"

/* A register's first read in a basic block that has not set it yet; or, with no reader, a block that sets it. */
typedef struct {
    SbRow row;
    uint32_t block, reader;
} Mention;

#define NO_READER UINT32_MAX

typedef struct {
    uint32_t *predecessors;
    size_t predecessor_count;
    SbRow sets, visited; /* the latest register for which that holds */
} BasicBlock;

/* Where a register was last mentioned. Blocks are known by their first operation, plus one. */
typedef struct {
    uint32_t read_in, set_in, guarded_in;
    SbRow guard;
    bool guard_negated, is_preset;
} Register;

typedef struct {
    SbPool *pool;
    const SbOp *ops;
    BasicBlock *blocks; /* by their first operation */
    Register *registers;
    GArray *mentions;
} Liveness;

static void note_read(Liveness *liveness, uint32_t block, uint32_t at, SbRow row)
{
    const SbOp *op = &liveness->ops[at];
    Register *known = &liveness->registers[row];
    bool set_alike =
        known->guarded_in == block + 1 && known->guard == op->guard && known->guard_negated == op->guard_negated;
    if (known->is_preset || known->set_in == block + 1 || known->read_in == block + 1 || set_alike)
        return;
    known->read_in = block + 1;
    g_array_append_val(liveness->mentions, ((Mention){row, block, at}));
}

static void note_mentions(Liveness *liveness, uint32_t block, uint32_t at)
{
    const SbOp *op = &liveness->ops[at];
    note_read(liveness, block, at, op->guard);
    for (unsigned i = 0; i < op->source_count; i++)
        note_read(liveness, block, at, sb_op_source(op, i));
    for (unsigned i = 0; i < op->destination_count; i++) {
        Register *known = &liveness->registers[op->rows[i]];
        if (op->guard) {
            known->guarded_in = block + 1;
            known->guard = op->guard;
            known->guard_negated = op->guard_negated;
        } else if (known->set_in != block + 1) {
            known->set_in = block + 1;
            g_array_append_val(liveness->mentions, ((Mention){op->rows[i], block, NO_READER}));
        }
    }
}

static void add_edge(Liveness *liveness, uint32_t from, uint32_t to)
{
    BasicBlock *block = &liveness->blocks[to];
    *SB_APPEND(liveness->pool, block->predecessors, block->predecessor_count) = from;
}

static void scan(Liveness *liveness, const SbRoutine *routine)
{
    g_autofree bool *starts = g_new0(bool, routine->end - routine->entry + 1);
    size_t count;
    for (uint32_t at = routine->entry; at < routine->end; at++) {
        const uint32_t *targets = sb_op_jumps(&liveness->ops[at], &count);
        for (size_t i = 0; i < count; i++)
            starts[targets[i] - routine->entry] = true;
        starts[at + 1 - routine->entry] |= count > 0 || !sb_op_falls_through(&liveness->ops[at]);
    }
    for (uint32_t at = routine->entry, block = at; at < routine->end; at++) {
        block = starts[at - routine->entry] ? at : block;
        note_mentions(liveness, block, at);
        const uint32_t *targets = sb_op_jumps(&liveness->ops[at], &count);
        for (size_t i = 0; i < count; i++)
            add_edge(liveness, block, targets[i]);
        if (starts[at + 1 - routine->entry] && sb_op_falls_through(&liveness->ops[at]))
            add_edge(liveness, block, at + 1);
    }
}

/* Whether a path leads from the entry to the read without setting its register. */
static bool is_live_at_entry(Liveness *liveness, const SbRoutine *routine, const Mention *read)
{
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(uint32_t));
    g_array_append_val(pending, read->block);
    for (size_t i = 0; i < pending->len; i++) {
        uint32_t start = g_array_index(pending, uint32_t, i);
        if (start == routine->entry)
            return true;
        const BasicBlock *block = &liveness->blocks[start];
        for (const uint32_t *before = block->predecessors; before < block->predecessors + block->predecessor_count;
             before++) {
            BasicBlock *predecessor = &liveness->blocks[*before];
            if (predecessor->sets != read->row && predecessor->visited != read->row)
                g_array_append_val(pending, *before);
            predecessor->visited = read->row;
        }
    }
    return false;
}

/* By register, and the blocks that set it first. */
static int compare_mentions(const void *left, const void *right)
{
    const Mention *a = left, *b = right;
    uint64_t one = (uint64_t)a->row << 32 | (uint32_t)(a->reader + 1),
             other = (uint64_t)b->row << 32 | (uint32_t)(b->reader + 1);
    return (one > other) - (one < other);
}

static void find_unset(Liveness *liveness, SbPool *pool, SbRoutine *routine)
{
    g_array_set_size(liveness->mentions, 0);
    liveness->registers[routine->frame].is_preset = true;
    scan(liveness, routine);
    g_array_sort(liveness->mentions, compare_mentions);
    SbRow found = SB_ZERO_ROW;
    for (size_t i = 0; i < liveness->mentions->len; i++) {
        const Mention *mention = &g_array_index(liveness->mentions, Mention, i);
        if (mention->reader == NO_READER) {
            liveness->blocks[mention->block].sets = mention->row;
        } else if (mention->row != found && is_live_at_entry(liveness, routine, mention)) {
            found = mention->row;
            *SB_APPEND(pool, routine->unset, routine->unset_count) = (SbUnsetRow){found, mention->reader};
        }
    }
}

void sb_find_unset_rows(SbDecoder *decoder)
{
    SbDecodedKernel *decoded = decoder->decoded;
    g_autoptr(SbPool) scratch = sb_pool_new();
    g_autoptr(GArray) mentions = g_array_new(false, false, sizeof(Mention));
    Register *registers = SB_NEW(scratch, Register, decoder->virtuals->len);
    Liveness liveness = {scratch, decoded->ops, SB_NEW(scratch, BasicBlock, decoded->op_count + 1), registers,
                         mentions};
    registers[SB_ZERO_ROW].is_preset = registers[decoded->carry].is_preset = registers[decoded->exchange].is_preset =
        true;
    for (size_t i = 0; i < decoded->preset_count; i++)
        registers[decoded->presets[i].row].is_preset = true;
    for (size_t i = 0; i < decoder->image->module->function_count; i++)
        if (decoded->routines[i].present)
            find_unset(&liveness, decoder->image->pool, &decoded->routines[i]);
}
