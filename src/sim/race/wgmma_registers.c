/* Compilers rename registers with moves, wherever they please, and ptxas removes those again. So a move is no use of a
 * register: its result is just as pending as its source. They also move computations past a fence, so a group needs one
 * fence anywhere before its wgmma. */
#include "sim/race/wgmma_registers.h"

#include "sim/device/describe.h"

typedef enum { COPY_OF_ACCUMULATOR, ACCUMULATOR, FACTOR } Role;

typedef struct {
    const SbOp *owner; /* the latest wgmma; NULL if the register has been set since */
    uint32_t group;
    Role role;
    const SbOp *use; /* the latest by the thread */
    uint32_t fences; /* before that use */
} Register;

typedef struct {
    uint32_t first_pending; /* group */
    uint32_t fences;
    bool group_is_fenced;
    Register registers[];
} WarpRegisters;

typedef struct {
    size_t slot;
} Checker;

static void report(const SbWarp *warp, const SbOp *first, const SbOp *second, SbFinding finding)
{
    bool *reported = &warp->grid->misused[second - warp->grid->decoded->ops];
    if (*reported)
        return;
    *reported = true;
    unsigned lane = sb_first_lane(warp->active);
    SbSite sites[] = {sb_site_of(warp, lane, first, first->kind == SB_OP_WGMMA ? "wgmma" : "use of the register"),
                      sb_site_of(warp, lane, second, second->kind == SB_OP_WGMMA ? "wgmma" : "use of the register")};
    finding.cause = SB_CAUSE_DATA_RACE;
    finding.subject = "registers";
    finding.sites = sites;
    finding.site_count = first == second ? 1 : 2;
    sb_state_report(&warp->device->state, &finding);
}

static bool is_pending(const WarpRegisters *own, const Register *used)
{
    return used->owner && used->group >= own->first_pending;
}

static void report_early_use(const SbWarp *warp, const Register *used, const SbOp *op)
{
    report(warp, used->owner, op,
           (SbFinding){.message = used->role == FACTOR
                                      ? "a register of A is overwritten while a wgmma may still read it"
                                      : "an accumulator is used while a wgmma may still write it",
                       .why = "a wgmma owns its registers until its group has been waited for",
                       .repair = "put wgmma.commit_group and wgmma.wait_group between the two"});
}

static void on_wgmma(WarpRegisters *own, const SbWarp *warp, const SbOp *op)
{
    static const SbFinding unfenced = {.message = "a wgmma uses registers with no wgmma.fence before it",
                                       .why = "nothing else orders it after the thread's own use of them",
                                       .repair = "put wgmma.fence before the first wgmma of the group"};
    unsigned accumulators = op->source_count - op->destination_count;
    if (own->fences == 0)
        report(warp, op, op, unfenced);
    for (unsigned i = SB_WGMMA_REGISTERS; i < op->source_count; i++) {
        Register *used = &own->registers[sb_op_source(op, i)];
        if (i < accumulators && is_pending(own, used) && used->role != FACTOR)
            report_early_use(warp, used, op);
        if (!own->group_is_fenced && used->use && used->fences == own->fences)
            report(warp, used->use, op, unfenced);
        *used = (Register){op, warp->counters.wgmma_groups + 1, .role = i < accumulators ? FACTOR : ACCUMULATOR};
    }
}

static void on_move(WarpRegisters *own, const SbOp *op)
{
    Register moved = own->registers[sb_op_source(op, 0)];
    for (unsigned i = 1; i < op->source_count && !is_pending(own, &moved); i++)
        if (is_pending(own, &own->registers[sb_op_source(op, i)]))
            moved = own->registers[sb_op_source(op, i)];
    moved.owner = moved.role == FACTOR ? NULL : moved.owner;
    moved.role = COPY_OF_ACCUMULATOR;
    own->registers[op->rows[0]] = moved;
}

static void on_use(WarpRegisters *own, const SbWarp *warp, const SbOp *op)
{
    for (unsigned i = op->destination_count + op->source_count; i-- > 0;) {
        Register *used = &own->registers[op->rows[i]];
        bool sets = i < op->destination_count;
        if (is_pending(own, used) && used->role != (sets ? COPY_OF_ACCUMULATOR : FACTOR))
            report_early_use(warp, used, op);
        if (sets)
            used->owner = NULL;
        if (sets || used->role != FACTOR) {
            used->use = op;
            used->fences = own->fences;
        }
    }
}

static void on_operation(void *state, SbWarp *warp, const SbOp *op, SbLanes lanes)
{
    WarpRegisters *own = warp->shadows[((const Checker *)state)->slot];
    if (!own || !lanes)
        return;
    if (op->kind == SB_OP_WGMMA) {
        on_wgmma(own, warp, op);
    } else if (op->kind == SB_OP_WGMMA_FENCE || op->kind == SB_OP_WGMMA_COMMIT) {
        own->group_is_fenced = op->kind == SB_OP_WGMMA_FENCE;
        own->fences += own->group_is_fenced;
    } else if (op->is_move) {
        on_move(own, op);
    } else {
        on_use(own, warp, op);
    }
}

static void on_sync(void *state, const SbSync *sync)
{
    if (sync->kind != SB_SYNC_AWAIT_CHANNEL || sync->channel.kind != SB_CHANNEL_WGMMA)
        return;
    WarpRegisters *own = sync->warp->shadows[((const Checker *)state)->slot];
    own->first_pending = MAX(own->first_pending, sync->channel.group);
}

static void on_block_start(void *state, SbBlock *block)
{
    size_t slot = ((const Checker *)state)->slot;
    const SbDecodedKernel *decoded = block->grid->decoded;
    size_t size = sizeof(WarpRegisters) + decoded->row_count * sizeof(Register);
    for (SbWarp *warp = block->warps; decoded->uses_wgmma && warp < block->warps + block->warp_count; warp++) {
        if (!warp->shadows[slot])
            warp->shadows[slot] = sb_pool_own(block->grid->arena->pool, g_malloc(size), g_free);
        memset(warp->shadows[slot], 0, size);
        warp->traced |= 1 << slot;
    }
}

static SbChecker for_slice(G_GNUC_UNUSED void *state, SbSimDevice *slice, size_t slot)
{
    return sb_wgmma_register_checker(slice, slot);
}

SbChecker sb_wgmma_register_checker(SbSimDevice *device, size_t slot)
{
    static const SbHooks hooks = {
        .for_slice = for_slice, .on_block_start = on_block_start, .on_sync = on_sync, .on_operation = on_operation};
    Checker *checker = SB_NEW(device->state.pool, Checker, 1);
    checker->slot = slot;
    return (SbChecker){&hooks, checker};
}
