/* What the decoder's files share. Until allocate.c has run, a row is the number of a virtual register. */
#pragma once

#include "sim/decode/kernel.h"

typedef struct {
    bool wide;
    bool lasts; /* it keeps a row of its own, even if it seems to be a temporary */
} SbVirtual;

typedef struct {
    SbImage *image;
    SbDecodedKernel *decoded;
    GArray *ops, *virtuals;
    GHashTable *known; /* registers, constants and special registers, to their rows */
    uint32_t *offsets; /* by variable index: in the frame or the parameter block, or a shared variable's number */

    const SbPtxFunction *function;
    SbRoutine *routine;
    const SbPtxInstruction *instruction;
    SbOp blank;       /* an operation with the instruction's guard and place */
    GArray *epilogue; /* operations that finish the instruction's results */
    bool failed;      /* the instruction is not supported */
} SbDecoder;

/* An operation whose rows are still being listed, destinations first. */
typedef struct {
    SbOp op;
    SbRow rows[SB_MOST_OPERANDS];
} SbDraft;

#define SB_PREDICATE ((SbOperandType){.bits = 1})
#define SB_WORD ((SbOperandType){.bits = 32})
#define SB_DOUBLE_WORD ((SbOperandType){.bits = 64})

/* operands.c */

/* Whether the mnemonic has the qualifier `word`, alone or before a "::". */
bool sb_decoder_has(const SbDecoder *decoder, const char *word);
/* The index of the first of `words` that the mnemonic has; fails if it has none. */
uint8_t sb_decoder_choice(SbDecoder *decoder, const char *const *words, size_t count);
SbOperandType sb_decoder_type(SbDecoder *decoder);
/* Fails, and yields a zero, if the instruction has too few. */
const SbPtxOperand *sb_decoder_operand(SbDecoder *decoder, size_t index);
/* Appends the operand's scalars to `list`, which has room for SB_MOST_OPERANDS. Returns the new count. */
size_t sb_decoder_flatten(SbDecoder *decoder, const SbPtxOperand *operand, SbPtxOperand *list, size_t count);

bool sb_is_kernel_param(const SbPtxVariable *variable);

SbRow sb_decoder_temporary(SbDecoder *decoder, bool wide);
SbRow sb_decoder_constant(SbDecoder *decoder, uint64_t value, bool wide);
/* The generic address of the thread's local memory. */
SbRow sb_decoder_local_window(SbDecoder *decoder);
/* A special register, such as "%laneid". */
SbRow sb_decoder_special(SbDecoder *decoder, const char *name);
/* `offset` plus the first shared address of the thread's block. */
SbRow sb_decoder_shared_base(SbDecoder *decoder, uint64_t offset, bool wide);
SbRow sb_decoder_source(SbDecoder *decoder, const SbPtxOperand *operand, SbOperandType type);
/* NULL stands for a result that nobody wants. */
SbRow sb_decoder_destination(SbDecoder *decoder, const SbPtxOperand *operand, SbOperandType type);
/* The base of `[base + offset]`. A parameter of a function lies in local memory, which `space` then says. */
SbRow sb_decoder_address(SbDecoder *decoder, const SbPtxOperand *operand, SbSpace *space, uint64_t *offset);
/* The whole of the first address within the operand's brackets, in the state space `space`. */
SbRow sb_decoder_pointer(SbDecoder *decoder, size_t index, SbSpace space);

SbDraft sb_draft(const SbDecoder *decoder, SbOpKind kind);
void sb_draft_destination(SbDecoder *decoder, SbDraft *draft, SbRow row);
void sb_draft_source(SbDecoder *decoder, SbDraft *draft, SbRow row);
void sb_draft_operand(SbDecoder *decoder, SbDraft *draft, size_t index, SbOperandType type);
/* The first `count` scalars of the operand, as sources. Fails if it has fewer. */
void sb_draft_sources(SbDecoder *decoder, SbDraft *draft, const SbPtxOperand *operand, size_t count,
                      SbOperandType type);
/* The same for destinations. */
void sb_draft_destinations(SbDecoder *decoder, SbDraft *draft, const SbPtxOperand *operand, size_t count,
                           SbOperandType type);
/* The destination `d`, or `d|p`, of the instruction's first operand; there are always two rows. */
void sb_draft_result_pair(SbDecoder *decoder, SbDraft *draft, SbOperandType type);
void sb_decoder_emit(SbDecoder *decoder, const SbDraft *draft);
/* An operation without rows. */
void sb_decoder_emit_plain(SbDecoder *decoder, SbOpKind kind, uint8_t mode, uint32_t target);
/* Emits a computing instruction with one or two sources; `b` is ignored if it has one. */
void sb_decoder_compute(SbDecoder *decoder, const char *mnemonic, size_t sources, SbRow result, SbRow a, SbRow b);
/* The same, whatever the instruction's guard says, into a new row. */
SbRow sb_decoder_computed(SbDecoder *decoder, const char *mnemonic, size_t sources, bool wide, SbRow a, SbRow b);

/* One function per SbIsaUnit. */

void sb_decode_compute(SbDecoder *decoder);
void sb_decode_move(SbDecoder *decoder);
void sb_decode_address(SbDecoder *decoder);
void sb_decode_load(SbDecoder *decoder);
void sb_decode_store(SbDecoder *decoder);
void sb_decode_atomic(SbDecoder *decoder);
void sb_decode_fence(SbDecoder *decoder);
void sb_decode_copy(SbDecoder *decoder);
void sb_decode_mbarrier(SbDecoder *decoder);
void sb_decode_matrix(SbDecoder *decoder);
void sb_decode_barrier(SbDecoder *decoder);
void sb_decode_shuffle(SbDecoder *decoder);
void sb_decode_vote(SbDecoder *decoder);
void sb_decode_match(SbDecoder *decoder);
void sb_decode_redux(SbDecoder *decoder);
void sb_decode_branch(SbDecoder *decoder);
void sb_decode_call(SbDecoder *decoder);
void sb_decode_stack(SbDecoder *decoder);
void sb_decode_rank(SbDecoder *decoder);
void sb_decode_tensor_map(SbDecoder *decoder);
void sb_decode_texture(SbDecoder *decoder);
void sb_decode_wgmma(SbDecoder *decoder);
void sb_decode_tcgen05(SbDecoder *decoder);
void sb_decode_register_count(SbDecoder *decoder);
void sb_decode_grid_dependency(SbDecoder *decoder);
void sb_decode_launch_control(SbDecoder *decoder);

/* Parts of those. */
void sb_decode_bulk_copy(SbDecoder *decoder);
void sb_decode_bulk_fill(SbDecoder *decoder);
void sb_decode_cluster_barrier(SbDecoder *decoder);

/* For an instruction with .sync.aligned: emits the wait for all 32 lanes. */
void sb_decoder_converge(SbDecoder *decoder, bool orders_lanes);

/* The barrier of a cooperative group of several warps passes an acquire from lane to lane with a shuffle alone. */
bool sb_decoder_in_group_barrier(const SbDecoder *decoder);
/* Emits a copy of one row to another of the same width. */
void sb_decoder_move(SbDecoder *decoder, SbRow to, SbRow from);

/* control.c: the signature of the current function. Parameters in registers get slots in its frame too, which it
 * reads when it starts, and writes before each return. */
SbCallSlots sb_decoder_signature(SbDecoder *decoder);
void sb_decode_entry(SbDecoder *decoder);
void sb_decode_return(SbDecoder *decoder);

/* shared_layout.c */
void sb_lay_out_shared(SbDecoder *decoder, const SbPtxReach *reach);
/* The variable's index in the kernel's `shared`. */
size_t sb_shared_index(const SbDecoder *decoder, const SbPtxVariable *variable);

/* annotate.c: once all the functions are decoded. */
void sb_annotate_accesses(SbDecoder *decoder, const SbPtxFunction *kernel);

/* independence.c */
void sb_assess_independence(SbDecodedKernel *decoded);

/* barrier_copies.c */
void sb_find_barrier_copies(SbDecodedKernel *decoded);

/* unset.c: lists each routine's `unset`. */
void sb_find_unset_rows(SbDecoder *decoder);

/* allocate.c: gives every virtual register its place in the register file. */
void sb_allocate_rows(SbDecoder *decoder);

static inline SbVirtual *sb_decoder_virtual(const SbDecoder *decoder, SbRow row)
{
    return &g_array_index(decoder->virtuals, SbVirtual, row);
}
