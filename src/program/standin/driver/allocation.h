/* The memory that the devices can reach, by address. Any other address is pageable memory. */
#pragma once

#include "program/standin/driver/stream.h"

typedef struct {
    uint64_t current, high;
} SbCuUsage;

/* What the program has hinted about managed memory. It is kept for a whole allocation. */
typedef struct {
    bool read_mostly;
    CUmemLocation preferred, prefetched;
    uint64_t accessed_by; /* bit 0 for the host, and the next ones for the devices */
} SbCuAdvice;

typedef struct {
    SbCuObject object;
    uint64_t address, size;
    SbMemoryKind kind;
    CUdevice device;
    unsigned host_flags;
    bool is_registered;
    bool is_variable;  /* of a module, which frees it */
    bool is_graphs;    /* keeps its address from one launch of a graph to the next */
    bool is_live;      /* to the device; pool memory is not before it is acquired, nor after it is freed */
    bool always_waits; /* CU_POINTER_ATTRIBUTE_SYNC_MEMOPS */
    void *source;      /* the handle of its pool, or of the physical memory that is mapped there */
    uint64_t access;   /* of a mapping: a bit for each device that may use it */
    SbCuUsage *usage;  /* that it counts towards while it is live; may be NULL */
    SbCuAdvice advice;
} SbCuAllocation;

/* Notes memory that the device knows. sb_cu_destroy frees it there, at once. */
SbCuAllocation *sb_cu_allocation_add(SbCuContext *context, SbMemoryKind kind, uint64_t address, uint64_t size);
/* For any kind but SB_MEMORY_MAPPED. `context` may be NULL. */
CUresult sb_cu_allocate(SbCuContext *context, SbMemoryKind kind, uint64_t size, SbCuAllocation **allocation);

/* The first that overlaps the range. It may be pool memory that has been freed: the device reports its use. */
SbCuAllocation *sb_cu_allocation_in(uint64_t address, uint64_t size);
static inline SbCuAllocation *sb_cu_allocation_at(uint64_t address)
{
    return sb_cu_allocation_in(address, 1);
}
/* Whether one allocation holds the range, or several mappings that adjoin. */
bool sb_cu_is_allocated(uint64_t address, uint64_t size);
uint64_t sb_cu_bytes_in_use(CUdevice device);

/* The stream-ordered start and end of an allocation's life. A place with no stream is the host. */
CUresult sb_cu_acquire(uint64_t address, SbCuPlace place);
CUresult sb_cu_release(uint64_t address, SbCuPlace place);
