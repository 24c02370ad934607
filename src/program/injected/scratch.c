#include "program/injected/scratch.h"

enum {
    ALIGNMENT = 256,
    SMALLEST_BLOCK = 128 << 20,
    MARGIN = 512 << 20, /* left to the driver, for code and stacks */
};

static uint64_t free_size(void)
{
    size_t available = 0, total;
    return SB_TRY(cuMemGetInfo, &available, &total) && available > MARGIN ? available - MARGIN : 0;
}

static CUdeviceptr take_from(SbScratchBlock *block, uint64_t size)
{
    block->used += size;
    return block->address + block->used - size;
}

CUdeviceptr sb_scratch_take(SbContext *context, uint64_t size)
{
    SbScratch *scratch = &context->scratch;
    size = sb_round_up(size, ALIGNMENT);
    /* A snapshot takes very many pieces, and the block that had room for one is likely to have it for the next. */
    for (size_t tried = 0; tried < scratch->blocks.count; tried++, scratch->latest++) {
        if (scratch->latest >= scratch->blocks.count)
            scratch->latest = 0;
        SbScratchBlock *block = &scratch->blocks.items[scratch->latest];
        if (block->size - block->used >= size)
            return take_from(block, size);
    }

    SbScratchBlock block = {.size = SMALLEST_BLOCK};
    while (block.size < size)
        block.size *= 2;
    uint64_t available = sb_capture_count ? 0 : free_size();
    if (block.size > available || !SB_TRY(cuMemAlloc, &block.address, block.size))
        return 0;
    scratch->slack = available - block.size;
    scratch->latest = scratch->blocks.count;
    SbScratchBlock *added = SB_PUSH(&scratch->blocks);
    *added = block;
    return take_from(added, size);
}

void sb_scratch_reset(SbContext *context)
{
    context->scratch.reset_count++;
    SB_EACH (block, &context->scratch.blocks)
        block->used = block->kept;
}

void sb_scratch_keep(SbContext *context, bool keep)
{
    context->scratch.keep_count++;
    SB_EACH (block, &context->scratch.blocks)
        block->kept = keep ? block->used : 0;
}

void sb_scratch_release(SbContext *context)
{
    SbScratch *scratch = &context->scratch;
    if (scratch->blocks.count == 0 || sb_context_wait_idle(context, NULL) != SB_IDLE)
        return;
    SB_EACH (block, &scratch->blocks)
        sb_cuda.cuMemFree(block->address);
    scratch->blocks.count = 0;
    scratch->keep_count++;
    scratch->reset_count++;
}

void sb_scratch_make_room(SbContext *context, uint64_t size)
{
    SbScratch *scratch = &context->scratch;
    if (scratch->blocks.count == 0)
        return;
    /* Pools and pitches take more than is asked for. */
    size *= 2;
    if (scratch->slack < size)
        scratch->slack = free_size();
    if (scratch->slack < size)
        sb_scratch_release(context);
    else
        scratch->slack -= size;
}

bool sb_scratch_holds(const SbContext *context, uint64_t address)
{
    SB_EACH (block, &context->scratch.blocks)
        if (address - block->address < block->size)
            return true;
    return false;
}

uint64_t sb_scratch_held(const SbContext *context)
{
    uint64_t held = 0;
    SB_EACH (block, &context->scratch.blocks)
        held += block->size;
    return held;
}

uint64_t sb_scratch_room(const SbContext *context)
{
    return sb_scratch_held(context) + free_size();
}
