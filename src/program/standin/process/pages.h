/* Ranges of addresses, and memory that does not come from malloc, whose lock a faulting thread may hold. */
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "model/device_protocol.h"

static inline void *sb_pointer_at(uint64_t address)
{
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

static inline SbByteRange sb_bytes_at(const void *start, size_t size)
{
    return (SbByteRange){(uintptr_t)start, (uintptr_t)start + size};
}

static inline bool sb_bytes_empty(SbByteRange bytes)
{
    return bytes.start >= bytes.end;
}

static inline bool sb_bytes_cover(SbByteRange outer, SbByteRange inner)
{
    return outer.start <= inner.start && inner.end <= outer.end;
}

static inline SbByteRange sb_bytes_common(SbByteRange a, SbByteRange b)
{
    return (SbByteRange){a.start > b.start ? a.start : b.start, a.end < b.end ? a.end : b.end};
}

static inline bool sb_bytes_overlap(SbByteRange a, SbByteRange b)
{
    return !sb_bytes_empty(sb_bytes_common(a, b));
}

static inline SbByteRange sb_pages_around(SbByteRange bytes)
{
    uint64_t mask = (uint64_t)getpagesize() - 1;
    return (SbByteRange){bytes.start & ~mask, (bytes.end + mask) & ~mask};
}

static inline SbByteRange sb_pages_within(SbByteRange bytes)
{
    uint64_t mask = (uint64_t)getpagesize() - 1;
    return (SbByteRange){(bytes.start + mask) & ~mask, bytes.end & ~mask};
}

/* The caller unmaps the result. NULL if there is no memory. */
static inline void *sb_pages_new(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}
