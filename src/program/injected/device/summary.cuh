// Summarizes how a launch changes memory: one kernel copies it beforehand, the other compares afterwards.
//
// A summary holds sums of hashes of (place, contents), so they do not depend on the order of the blocks, nor on
// where the memory lies. They are part of the stored format.
#pragma once

#include "gpu/backend/device/hash.cuh"
#include "model/mix.h"
#include "program/injected/device/arguments.h"

namespace summary
{
constexpr unsigned STRIDE = SB_SUMMARY_STRIDE / SB_VECTOR, ROUNDS = STRIDE / SB_SUMMARY_THREADS;

using Vector = ulonglong2;
using Wide = unsigned long long;

__device__ uint64_t hash_vector(uint64_t index, Vector vector)
{
    return sb_hash_word(sb_hash_word(vector.x + (index + 1) * hash::PRIME64_1) ^ vector.y);
}

// One block's part of one area.
struct Share {
    SbSummarizedArea area;
    SbSummary *summary;
    uint64_t base;
    uint32_t first, end; // vectors

    __device__ explicit Share(const SbSummaryArguments &a)
    {
        unsigned index = 0;
        while (blockIdx.x >= a.areas[index].end_block)
            index++;
        area = a.areas[index];
        summary = (SbSummary *)a.summaries + index;
        base = area.address / SB_VECTOR * SB_VECTOR;
        uint64_t vectors = (area.address + area.size - base + SB_VECTOR - 1) / SB_VECTOR;
        first = (blockIdx.x - (index ? a.areas[index - 1].end_block : 0)) * (a.block_size / SB_VECTOR);
        end = min(vectors, first + a.block_size / SB_VECTOR);
    }

    // Bytes outside the area are zeros.
    __device__ Vector load(uint64_t index) const
    {
        uint64_t start = base + index * SB_VECTOR, limit = area.address + area.size;
        if (start >= area.address && start + SB_VECTOR <= limit)
            return *(const Vector *)start;
        Vector vector = {0, 0};
#pragma unroll 1
        for (uint64_t at = max(start, area.address); at < min(start + SB_VECTOR, limit); at++) {
            uint64_t bits = (uint64_t) * (const uint8_t *)at << at % 8 * 8;
            vector.x |= at - start < 8 ? bits : 0;
            vector.y |= at - start < 8 ? 0 : bits;
        }
        return vector;
    }
};

// Adds each thread's fields, from FIRST up to END, to `summary`.
template <unsigned FIRST, unsigned END> __device__ void add_block(const SbSummary &mine, SbSummary *summary)
{
    __shared__ uint64_t per_warp[SB_SUMMARY_THREADS / 32][SB_SUMMARY_COUNT];
#pragma unroll
    for (unsigned field = FIRST; field < END; field++) {
        uint64_t value = mine.fields[field];
        for (unsigned distance = 16; distance > 0; distance /= 2) {
            uint64_t other = __shfl_xor_sync(hash::WHOLE_WARP, value, distance);
            value = field < SB_SUMMARY_SUM_COUNT ? value + other : max(value, other);
        }
        if (threadIdx.x % 32 == 0)
            per_warp[threadIdx.x / 32][field] = value;
    }
    __syncthreads();
    unsigned field = FIRST + threadIdx.x;
    if (field >= END)
        return;
    uint64_t sum = 0, most = 0;
    for (const auto &warp : per_warp) {
        sum += warp[field];
        most = max(most, warp[field]);
    }
    if (field < SB_SUMMARY_SUM_COUNT)
        atomicAdd((Wide *)&summary->fields[field], sum);
    else
        atomicMax((Wide *)&summary->fields[field], most);
    __threadfence();
}

__device__ void publish_if_last(const SbSummaryArguments &a)
{
    if (!a.destination)
        return;
    __syncthreads();
    bool last = false;
    if (threadIdx.x == 0) {
        __threadfence();
        last = atomicInc((unsigned *)a.tickets, gridDim.x - 1) == gridDim.x - 1;
        __threadfence();
    }
    if (!__syncthreads_or(last))
        return;
    for (unsigned i = threadIdx.x; i < a.area_count * SB_SUMMARY_COUNT; i += blockDim.x)
        ((uint64_t *)a.destination)[i] = atomicExch((Wide *)a.summaries + i, 0);
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence_system();
        *(volatile uint64_t *)a.published = a.serial;
    }
}

__device__ bool is_in_a_window(const SbSummaryArguments &a, uint64_t word)
{
    bool inside = false;
    for (const SbAddressWindow &window : a.windows)
        inside |= word - window.start < window.size;
    return inside;
}

__device__ Vector without_addresses(const SbSummaryArguments &a, Vector vector)
{
    return {is_in_a_window(a, vector.x) ? 0 : vector.x, is_in_a_window(a, vector.y) ? 0 : vector.y};
}

// What one thread has found, in the form that takes the fewest instructions. It goes through its vectors in order.
struct Changes {
    uint64_t tiles_before, tiles_after, plain_values, plain_places, address_values;
    uint32_t words, addresses;
    uint32_t first = ~0u, last; // vectors
};

// One test that most data fails, before one for each window.
__device__ SbAddressWindow hull_of_windows(const SbSummaryArguments &a)
{
    uint64_t start = ~0ull, end = 0;
    for (const SbAddressWindow &window : a.windows)
        if (window.size) {
            start = min(start, window.start);
            end = max(end, window.start + window.size);
        }
    return {start, end ? end - start : 0};
}

__device__ uint64_t key_of(uint32_t index, unsigned word)
{
    return (uint64_t)(4 * index + word + 1) << 32;
}

__device__ uint32_t word_of(Vector vector, unsigned word)
{
    return (word < 2 ? vector.x : vector.y) >> word % 2 * 32;
}

// All lanes of a warp call it, and their vectors are one tile.
__device__ void add_vector(const SbSummaryArguments &a, SbAddressWindow hull, uint32_t index, Vector before,
                           Vector after, Changes &changes)
{
    bool is_changed = before.x != after.x || before.y != after.y;
    if (!__any_sync(hash::WHOLE_WARP, is_changed))
        return;
    changes.tiles_before += hash_vector(index, before);
    changes.tiles_after += hash_vector(index, after);
    if (is_changed) {
        changes.first = min(changes.first, index);
        changes.last = index;
    }
    bool may_be_address = after.x - hull.start < hull.size || after.y - hull.start < hull.size;
    if (__any_sync(hash::WHOLE_WARP, may_be_address)) {
#pragma unroll
        for (unsigned word = 0; word < 4; word++) {
            uint32_t value = word_of(after, word);
            if (value == word_of(before, word))
                continue;
            bool is_address = is_in_a_window(a, word < 2 ? after.x : after.y);
            uint64_t hashed = value ? sb_hash_word(key_of(index, word) | value) : 0;
            changes.words++;
            changes.addresses += is_address;
            changes.address_values += is_address ? hashed : 0;
            changes.plain_values += is_address ? 0 : hashed;
            changes.plain_places += is_address || !value ? 0 : sb_hash_word(key_of(index, word));
        }
        return;
    }
#pragma unroll
    for (unsigned word = 0; word < 4; word++) {
        uint32_t value = word_of(after, word);
        changes.words += value != word_of(before, word);
        if (value != word_of(before, word) && value) {
            changes.plain_values += sb_hash_word(key_of(index, word) | value);
            changes.plain_places += sb_hash_word(key_of(index, word));
        }
    }
}

// The first and the last changed vector are read again, which is cheaper than keeping each in case it is the last.
__device__ SbSummary summary_of(const Share &share, const Changes &changes)
{
    SbSummary sums = {};
    sums.fields[SB_SUMMARY_WORDS] = changes.words;
    sums.fields[SB_SUMMARY_ADDRESSES] = changes.addresses;
    sums.fields[SB_SUMMARY_TILES_BEFORE] = changes.tiles_before;
    sums.fields[SB_SUMMARY_TILES_AFTER] = changes.tiles_after;
    sums.fields[SB_SUMMARY_VALUES] = changes.plain_values + changes.address_values;
    sums.fields[SB_SUMMARY_PLAIN_VALUES] = changes.plain_values;
    sums.fields[SB_SUMMARY_PLAIN_PLACES] = changes.plain_places;
    if (changes.words == 0)
        return sums;
    const uint32_t ends[] = {changes.first, changes.last};
#pragma unroll
    for (uint32_t index : ends) {
        Vector before = ((const Vector *)share.area.copy)[index], after = share.load(index);
#pragma unroll
        for (unsigned word = 0; word < 4; word++) {
            uint64_t key = key_of(index, word);
            if (word_of(before, word) == word_of(after, word))
                continue;
            sums.fields[SB_SUMMARY_LAST_BEFORE] = key | word_of(before, word);
            sums.fields[SB_SUMMARY_LAST_AFTER] = key | word_of(after, word);
            sums.fields[SB_SUMMARY_NOT_FIRST] = max(sums.fields[SB_SUMMARY_NOT_FIRST], ~key);
        }
    }
    return sums;
}

__device__ uint32_t index_in(uint32_t stride_start, unsigned round)
{
    return stride_start + round * SB_SUMMARY_THREADS + threadIdx.x;
}
} // namespace summary

extern "C" __global__ void __launch_bounds__(SB_SUMMARY_THREADS)
    sb_summarize_before(const __grid_constant__ SbSummaryArguments a)
{
    using namespace summary;
    Share share(a);
    SbSummary sums = {};
    for (uint32_t start = share.first; start < share.end; start += STRIDE) {
        Vector vectors[ROUNDS];
#pragma unroll
        for (unsigned round = 0; round < ROUNDS; round++)
            vectors[round] = share.load(index_in(start, round));
#pragma unroll
        for (unsigned round = 0; round < ROUNDS; round++) {
            uint32_t index = index_in(start, round);
            if (index >= share.end)
                break;
            // What is not kept is a copy's data, which may be a table of pointers.
            sums.fields[SB_SUMMARY_BEFORE] +=
                hash_vector(index, share.area.copy ? vectors[round] : without_addresses(a, vectors[round]));
            if (share.area.copy)
                ((Vector *)share.area.copy)[index] = vectors[round];
        }
    }
    add_block<SB_SUMMARY_BEFORE, SB_SUMMARY_BEFORE + 1>(sums, share.summary);
    publish_if_last(a);
}

extern "C" __global__ void __launch_bounds__(SB_SUMMARY_THREADS, 4)
    sb_summarize_after(const __grid_constant__ SbSummaryArguments a)
{
    using namespace summary;
    Share share(a);
    SbAddressWindow hull = hull_of_windows(a);
    Changes changes = {};
    for (uint32_t start = share.first; start < share.end; start += STRIDE) {
        Vector before[ROUNDS], after[ROUNDS];
#pragma unroll
        for (unsigned round = 0; round < ROUNDS; round++) {
            uint32_t index = index_in(start, round);
            before[round] = index < share.end ? ((const Vector *)share.area.copy)[index] : Vector{0, 0};
            after[round] = share.load(index);
        }
#pragma unroll
        for (unsigned round = 0; round < ROUNDS; round++)
            add_vector(a, hull, index_in(start, round), before[round], after[round], changes);
    }
    if (__syncthreads_or(changes.words > 0))
        add_block<SB_SUMMARY_WORDS, SB_SUMMARY_COUNT>(summary_of(share, changes), share.summary);
    publish_if_last(a);
}
