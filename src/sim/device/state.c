#include "sim/device/state.h"

enum { CACHE_LINE = 64, HOST_PAGE = 4096, MAPPED_FROM = 1 << 20 };

const char sb_time_resource[] = "time";

size_t sb_state_report(SbRunState *state, const SbFinding *finding)
{
    const SbFinding *listed = sb_findings_add(state->pool, &state->findings, finding);
    return listed - state->findings.items;
}

void sb_state_fault(SbRunState *state, const SbFinding *finding)
{
    if (state->status != SB_RUNNING)
        return;
    state->status = state->used_undefined ? SB_ABANDONED : SB_FAULTED;
    if (state->used_undefined || state->fault)
        return;
    state->fault = sb_state_report(state, finding) + 1;
    state->fault_is_certain = finding->cause == SB_CAUSE_UNSUPPORTED;
}

void sb_state_exhaust(SbRunState *state, const char *resource)
{
    if (state->status != SB_RUNNING)
        return;
    state->status = SB_EXHAUSTED;
    state->exhaustion = resource;
}

void sb_state_abandon(SbRunState *state)
{
    if (state->status == SB_RUNNING)
        state->status = SB_ABANDONED;
}

SbArena *sb_arena_new(SbRunState *state, bool is_sparse)
{
    SbPool *pool = sb_pool_new();
    SbArena *arena = SB_NEW(pool, SbArena, 1);
    *arena = (SbArena){state, pool, .is_sparse = is_sparse};
    return arena;
}

void sb_arena_free(SbArena *arena)
{
    arena->state->memory -= arena->counted;
    sb_pool_free(arena->pool);
}

void *sb_arena_allocate(SbArena *arena, uint64_t size)
{
    SbRunState *state = arena->state;
    if (!arena->is_sparse || size < MAPPED_FROM) {
        arena->counted += size;
        state->memory += size;
        state->peak_memory = MAX(state->peak_memory, state->memory);
    }
    size_t alignment = size < MAPPED_FROM ? CACHE_LINE : HOST_PAGE;
    uint8_t *memory =
        size < SIZE_MAX - alignment ? sb_pool_own(arena->pool, g_try_malloc0(size + alignment), g_free) : NULL;
    if (!memory || state->memory > state->policy->memory_limit)
        sb_state_exhaust(state, "memory");
    return memory ? memory + (-(uintptr_t)memory & (alignment - 1)) : NULL;
}
