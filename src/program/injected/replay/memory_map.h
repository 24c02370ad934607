/* All the memory that a launch could reach, cut into spans that are hashed and moved on the device.
 *
 * A kernel may follow pointers that lie in device memory, so its arguments do not bound what it writes. The map
 * therefore covers everything: first the context's own memory, which can be put back, and then what can only be
 * watched.
 */
#pragma once

#include "base/digest.h"
#include "program/injected/program/segments.h"

/* Spans are at most SB_CHUNK_SIZE long. In a large program the host takes longer over so many than the device does over
 * their bytes, so a coarse map has wide ones where no argument points. */
enum { SB_WIDE_SPAN_SIZE = 16 * SB_CHUNK_SIZE };

typedef struct {
    SbContext *context;
    const SbTracedArguments *arguments;
    bool is_coarse;
    SbSegments segments; /* the own memory: what the arguments point to, then the rest */
    size_t pointed_segments;
    size_t *first_spans; /* of each segment, and one past the last */
    const SbDeviceSpan *spans;
    size_t pointed_count, own_count, count; /* of spans, each from the first */
    uint64_t *hashes;                       /* of each span, as last seen */
} SbMemoryMap;

#define SB_NOT_KEPT UINT64_MAX

/* The contents of one span, kept in scratch memory. */
typedef struct {
    size_t span;
    uint64_t hash;
    CUdeviceptr copy; /* 0 for zeros; or SB_NOT_KEPT */
} SbKeptSpan;

/* `map` must be zeroed but for `is_coarse`, the context idle, and there is one map of a context at a time. */
bool sb_memory_map_make(SbMemoryMap *map, SbContext *context, const SbTracedArguments *arguments);
/* Splits the wide spans. The pointed ones keep their indices, and all hashes are lost. */
bool sb_memory_map_refine(SbMemoryMap *map);
void sb_memory_map_clear(SbMemoryMap *map);

/* Renews `hashes` from span `first` up to `end`. */
bool sb_memory_map_hash(SbMemoryMap *map, size_t first, size_t end);

void sb_memory_map_queue_move(SbDeviceSpan move);
void sb_memory_map_cancel_moves(void);
/* Makes the queued moves, and waits for them. If `arrived` is not NULL, it is set to the hash of each destination
 * afterwards, valid until the next call. */
bool sb_memory_map_move(SbMemoryMap *map, const uint64_t **arrived);
/* Likewise, but it moves nothing, and so hashes what the destinations hold now. */
bool sb_memory_map_hash_queued(SbMemoryMap *map, const uint64_t **hashes);

/* Of the memory that the map only watches, and of other contexts' if kernels can reach it. Waits for those. */
bool sb_memory_map_foreign_digest(SbMemoryMap *map, SbDigest *digest);

SbDigest sb_hashes_combine(const uint64_t *hashes, size_t count);
/* Whether the span holds nothing but zeros, going by its hash. May say no for a short one. */
bool sb_memory_map_is_zeros(const SbMemoryMap *map, size_t span);
/* Of a span of SB_CHUNK_SIZE. */
uint64_t sb_hash_of_zeros(void);
