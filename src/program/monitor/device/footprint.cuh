// Marks the bytes of global memory that a launch touches, in an open-addressed table of bitmaps.
#pragma once

#include "program/monitor/device/access.cuh"

namespace monitor
{
constexpr uint32_t NO_SLOT = ~0u;

static __device__ __forceinline__ uint32_t find_slot(SbRunControl &control, uint64_t address, uint32_t kind, bool adds)
{
    u64 key = address >> SB_PAGE_BITS << SB_TOUCH_BITS | kind, *keys = (u64 *)control.keys;
    uint32_t slot = mix(key);
#pragma unroll 1
    for (int probe = 0; probe < SB_MOST_PAGE_PROBES; probe++, slot++) {
        slot &= control.slot_mask;
        // A cache may still show a slot as free, but never with a wrong key.
        u64 found = keys[slot];
        if (!found)
            found = *(volatile u64 *)&keys[slot];
        if (!found && !adds)
            return NO_SLOT;
        if (!found && !(found = atomicCAS(&keys[slot], 0, key))) {
            ((uint32_t *)control.used)[atomicAdd(&control.outcome.page_count, 1)] = slot;
            return slot;
        }
        if (found == key)
            return slot;
    }
    if (adds)
        control.outcome.lost_pages = 1;
    return NO_SLOT;
}

static __device__ __forceinline__ uint32_t *bitmap_word(const SbRunControl &control, uint32_t slot, uint64_t address)
{
    return (uint32_t *)control.bitmaps + (uint64_t)slot * SB_BITMAP_WORDS + address / 32 % SB_BITMAP_WORDS;
}

static __device__ __forceinline__ void note_details(const SbRunControl &control, uint32_t slot, const Access &access)
{
    uint32_t *changed = (uint32_t *)control.changed + slot;
    if (control.tasks & SB_TASK_COMPARE && access.kind & SB_TOUCH_WRITES && !*changed && changes_memory(access))
        *changed = 1;
    if (!(control.tasks & SB_TASK_PLACES))
        return;
    SbGranulePlaces *places = (SbGranulePlaces *)control.places + (uint64_t)slot * SB_PAGE_GRANULES +
                              (access.address >> SB_GRANULE_BITS) % SB_PAGE_GRANULES;
    if (places->last < access.instruction)
        atomicMax(&places->last, access.instruction);
    if (places->inverted_first < ~access.instruction)
        atomicMax(&places->inverted_first, ~access.instruction);
}

// The access is aligned, so it lies in one word of the bitmap.
static __device__ __forceinline__ void mark(SbRunControl &control, const Access &access)
{
    uint32_t slot = find_slot(control, access.address, access.kind, true);
    if (slot == NO_SLOT)
        return;
    uint32_t bits = low_bits(access.size) << access.address % 32, *word = bitmap_word(control, slot, access.address);
    if (~*word & bits)
        atomicOr(word, bits);
    note_details(control, slot, access);
}

// For a bulk copy, whose bytes are a multiple of 16.
static __device__ __forceinline__ void mark_bulk(SbRunControl &control, Access access)
{
#pragma unroll 1
    for (uint64_t end = access.address + access.size; access.address < end; access.address += access.size) {
        access.size = min((u64)(end - access.address), (u64)(32 - access.address % 32));
        mark(control, access);
    }
}

static __device__ __forceinline__ bool is_in_footprint(SbRunControl &control, uint64_t address)
{
#pragma unroll 1
    for (uint32_t kind = 1; kind < 1 << SB_TOUCH_BITS; kind++)
        if (kind & (SB_TOUCH_READS | SB_TOUCH_WRITES) && find_slot(control, address, kind, false) != NO_SLOT)
            return true;
    return false;
}
} // namespace monitor
