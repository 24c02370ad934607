/* Gives each operation what the analyses of `ptx` found out about its instruction. */
#include "ptx/polling.h"
#include "ptx/updates.h"
#include "sim/decode/decoder.h"

void sb_annotate_accesses(SbDecoder *decoder, const SbPtxFunction *kernel)
{
    const SbPtxModule *module = decoder->image->module;
    g_autoptr(SbPool) scratch = sb_pool_new();
    SbPtxFlows flows = sb_ptx_flows(scratch, module, kernel);
    SbIdiomTable idioms = sb_idiom_table_new(scratch, module);
    sb_find_polling(&idioms, flows);
    sb_find_updates(&idioms, flows);
    for (size_t i = 0; i < module->function_count; i++) {
        const SbRoutine *routine = &decoder->program->routines[i];
        for (SbOp *op = decoder->program->ops + routine->entry; op < decoder->program->ops + routine->end; op++)
            if (op->instruction && (op->kind == SB_OP_LOAD || op->kind == SB_OP_STORE || op->kind == SB_OP_ATOMIC ||
                                    op->kind == SB_OP_COPY || op->kind == SB_OP_BULK_COPY || op->kind == SB_OP_MATRIX ||
                                    op->kind == SB_OP_MBARRIER)) {
                bool waits = op->memory.idioms.polls;
                op->memory.idioms = *sb_idioms_of(&idioms, module->functions[i], op->instruction);
                op->memory.idioms.polls |= waits;
            }
    }
}
