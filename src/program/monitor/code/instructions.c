#include "program/monitor/code/instructions.h"

#include "cubin/cubin.h"

/* A warp may follow the wait through a barrier, and a branch may lead back from it. So only the straight line at the
 * start is certain to be early, unless the kernel never waits. */
static void read_kernel(SbCubinBytes code, unsigned arch, SbInstructions *found)
{
    uint32_t straight_end = 0, index = 0;
    for (size_t at = 0; at + SB_INSTRUCTION_SIZE <= code.size; at += SB_INSTRUCTION_SIZE) {
        uint32_t traits = sb_instruction_traits(code.data + at, arch);
        index += index < SB_UNKNOWN_INSTRUCTION;
        bool is_certain = !sb_instruction_is_predicated(code.data + at);
        if (!straight_end && traits & (SB_IS_BRANCH | SB_IS_FENCE | SB_IS_DEPENDENCY_WAIT)) {
            straight_end = index;
            found->is_overlap_unclear |= !(traits & SB_IS_DEPENDENCY_WAIT && is_certain);
        }
        if (!straight_end && traits & SB_IS_DEPENDENCY_TRIGGER)
            *(is_certain ? &found->triggers_early : &found->is_overlap_unclear) = true;
        found->traits |= traits;
        if (traits & SB_IS_TEXTURE_READ)
            found->texture_reads =
                (SbInstructionSpan){found->texture_reads.first ? found->texture_reads.first : index, index};
        if (traits & SB_IS_STRONG) {
            found->strong = found->strong ? found->strong : sb_zeroed(SB_STRONG_BITS_SIZE, 1);
            found->strong[index / 32] |= 1U << index % 32;
        }
    }
    found->early_end = straight_end;
}

/* A function that is not inlined may have a section of its own, and any kernel may call it. */
static uint32_t traits_of_callees(const SbCubin *cubin)
{
    uint32_t traits = 0;
    for (size_t i = 0; i < cubin->symbol_count; i++) {
        SbCubinSymbol symbol = sb_cubin_symbol(cubin, i);
        if (symbol.type != STT_FUNC || symbol.is_kernel || symbol.section == SHN_UNDEF || symbol.value != 0)
            continue;
        SbCubinBytes code = sb_cubin_section_bytes(cubin, symbol.section);
        for (size_t at = 0; at + SB_INSTRUCTION_SIZE <= code.size; at += SB_INSTRUCTION_SIZE)
            traits |= sb_instruction_traits(code.data + at, sb_cubin_arch(cubin));
    }
    return traits;
}

bool sb_instructions_read(const void *image, size_t size, const char *symbol, SbInstructions *instructions)
{
    SbCubin cubin;
    *instructions = (SbInstructions){0};
    if (!sb_cubin_open(&cubin, image, size))
        return false;
    size_t section = sb_cubin_find_section(&cubin, ".text.", symbol);
    read_kernel(sb_cubin_section_bytes(&cubin, section), sb_cubin_arch(&cubin), instructions);
    instructions->traits |= traits_of_callees(&cubin);
    if (!(instructions->traits & SB_IS_DEPENDENCY_WAIT)) {
        instructions->early_end = SB_UNKNOWN_INSTRUCTION + 1;
        instructions->triggers_early = true;
        instructions->is_overlap_unclear = false;
    }
    instructions->has_lines = sb_cubin_find_section(&cubin, ".debug_line", "") != SHN_UNDEF;
    sb_cubin_close(&cubin);
    return section != SHN_UNDEF;
}
