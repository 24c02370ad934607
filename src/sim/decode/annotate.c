/* Gives each operation what the analyses of `ptx` found out about its instruction. */
#include "ptx/points_to.h"
#include "ptx/polling.h"
#include "ptx/updates.h"
#include "sim/decode/decoder.h"

void sb_annotate_accesses(SbDecoder *decoder, const SbPtxFunction *kernel)
{
    const SbPtxModule *module = decoder->image->module;
    SbDecodedKernel *decoded = decoder->decoded;
    g_autoptr(SbPool) scratch = sb_pool_new();
    SbPtxFlows flows = sb_ptx_flows(scratch, module, kernel);
    SbIdiomTable idioms = sb_idiom_table_new(scratch, module);
    sb_find_polling(&idioms, flows);
    sb_find_updates(&idioms, flows);
    g_autoptr(GHashTable) targets = sb_find_targets(flows);
    for (size_t i = 0; i < module->function_count; i++)
        for (SbOp *op = decoded->ops + decoded->routines[i].entry; op < decoded->ops + decoded->routines[i].end; op++) {
            if (!op->instruction || op->kind == SB_OP_COMPUTE || op->memory.space > SB_SPACE_SHARED)
                continue;
            const SbPtxVariable *target = g_hash_table_lookup(targets, op->instruction);
            op->memory.shared_variable =
                target && target->space == SB_SPACE_SHARED ? sb_shared_index(decoder, target) + 1 : 0;
            op->memory.reads_table = target && op->kind == SB_OP_LOAD && g_str_has_prefix(target->name, "__cudart_");
            op->memory.idioms = *sb_idioms_of(&idioms, module->functions[i], op->instruction);
            op->memory.idioms.polls |=
                op->kind == SB_OP_MBARRIER && (op->mode == SB_MBARRIER_TEST || op->mode == SB_MBARRIER_TEST_PARITY);
        }
}
