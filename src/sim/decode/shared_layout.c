/* Gives a kernel's shared variables their addresses. */
#include "sim/decode/decoder.h"

enum { RESERVED_SIZE = 1024 };

static bool uses_reserved_memory(const SbPtxFunction *function)
{
    for (const SbPtxInstruction *at = function->instructions; at < function->instructions + function->instruction_count;
         at++)
        for (size_t i = 0; i < at->operand_count; i++)
            if (at->operands[i].name && g_str_has_prefix(at->operands[i].name, "%reserved_smem"))
                return true;
    return false;
}

/* ptxas may choose another order than this one, and code often reads an array in wider pieces than it declares. So an
 * array is aligned for the widest access that fits in it, and our order causes no fault that a GPU's might not. */
static uint64_t alignment_of(const SbPtxVariable *variable)
{
    uint64_t widest = SB_WIDEST_ACCESS;
    while (!variable->is_extern && widest > variable->size && widest > 1)
        widest /= 2;
    return MAX(widest, variable->align);
}

static void append(SbDecoder *decoder, const char *name, uint64_t alignment, uint64_t size)
{
    SbDecodedKernel *decoded = decoder->decoded;
    SbSharedVariable last = decoded->shared_count ? decoded->shared[decoded->shared_count - 1] : (SbSharedVariable){0};
    *SB_APPEND(decoder->image->pool, decoded->shared, decoded->shared_count) =
        (SbSharedVariable){name, sb_align_up(last.offset + last.size, alignment), size};
}

void sb_lay_out_shared(SbDecoder *decoder, const SbPtxReach *reach)
{
    const SbPtxModule *module = decoder->image->module;
    bool reserves = false;
    for (size_t i = 0; i < module->function_count; i++)
        reserves |= reach->functions[i] && uses_reserved_memory(module->functions[i]);
    append(decoder, "reserved shared memory", 1, reserves ? RESERVED_SIZE : 0);

    const char *dynamic_name = "dynamic shared memory";
    uint64_t dynamic_alignment = SB_WIDEST_ACCESS;
    for (size_t i = 0; i < module->variable_count; i++) {
        const SbPtxVariable *variable = module->variables[i];
        if (variable->space != SB_SPACE_SHARED || !reach->variables[i])
            continue;
        if (variable->is_extern) {
            dynamic_name = variable->name;
            dynamic_alignment = MAX(dynamic_alignment, alignment_of(variable));
        } else {
            decoder->offsets[i] = decoder->decoded->shared_count;
            append(decoder, variable->name, alignment_of(variable), variable->size);
        }
    }
    append(decoder, dynamic_name, dynamic_alignment, 0);
}

size_t sb_shared_index(const SbDecoder *decoder, const SbPtxVariable *variable)
{
    return variable->is_extern ? sb_dynamic_shared(decoder->decoded) : decoder->offsets[variable->index];
}
