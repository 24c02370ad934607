/* An access to memory, and the movement of its bytes. */
#pragma once

#include "sim/device/grid.h"

/* The registers that an access fills or stores. */
typedef struct {
    const SbRow *rows;
    uint8_t count, size; /* elements, and bytes in each */
    bool is_signed;
    bool is_part;     /* the one element is only part of its register, */
    uint8_t position; /* from this byte on */
} SbPayload;

typedef enum {
    SB_ACCESS_READ,
    SB_ACCESS_WRITE,  /* told before memory changes */
    SB_ACCESS_UPDATE, /* an atomic; told afterwards */
    SB_ACCESS_ASYNC,  /* the write of an asynchronous copy, whose bytes come as an SbTransfer */
} SbAccessKind;

/* What some lanes of one operation do to one region. */
typedef struct {
    SbWarp *warp;
    const SbOp *op;
    SbRegion *region;
    SbAccessKind kind;
    SbLanes lanes;
    uint32_t size; /* a power of two that divides each offset */
    bool is_run;   /* all 32 lanes take part, each just after the one before */
    SbPayload payload;
    const uint8_t *values; /* a write's, `size` bytes for each lane */
    SbLanes wrote;         /* an update's lanes, less those whose comparison failed */
    uint8_t first, stride; /* see sb_update_lane */
    bool keeps_values;     /* in place of `values`: the write leaves memory as it is */
    SbProxy proxy;
    SbChannel channel; /* of an asynchronous access, but for cp.async */
    uint64_t offsets[SB_WARP_SIZE];
} SbAccess;

/* For a thread's own access. It leaves the offsets alone, which an initialiser would take long to clear. */
static inline void sb_access_start(SbAccess *access, SbWarp *warp, const SbOp *op, SbAccessKind kind, SbPayload payload)
{
    access->warp = warp;
    access->op = op;
    access->kind = kind;
    access->size = payload.count * payload.size;
    access->payload = payload;
    access->values = NULL;
    access->keeps_values = false;
    access->proxy = SB_PROXY_GENERIC;
    access->channel.kind = SB_CHANNEL_NONE;
}

static inline SbAgent sb_agent_of(const SbAccess *access)
{
    return access->channel.kind ? SB_AGENT_CHANNEL : access->op->kind == SB_OP_COPY ? SB_AGENT_COPY : SB_AGENT_THREAD;
}

typedef struct {
    SbRegion *region;
    uint64_t offset;
    uint32_t size; /* an empty one needs no region */
} SbSpan;

static inline uint8_t *sb_span_data(SbSpan span)
{
    return span.region->data + span.offset;
}

/* What one lane's operation does to ranges of bytes, as a bulk copy or a texture fetch does. It is told before memory
 * changes. Where the values go is told apart, by an SbTransfer or an SbProduct. */
typedef struct {
    SbWarp *warp;
    const SbOp *op;
    unsigned lane;
    SbAccessKind kind;
    SbProxy proxy;
    SbChannel channel;
    bool keeps_values;
    const SbSpan *spans;
    size_t count;
} SbSpanAccess;

/* The lane that came `turn`-th in an update, if it took part. */
static inline unsigned sb_update_lane(const SbAccess *access, unsigned turn)
{
    return (access->first + turn * access->stride) % SB_WARP_SIZE;
}

/* Between registers, or their shadows, and `count * size` bytes for each lane. */
void sb_payload_gather(SbPayload payload, const uint8_t *rows, uint8_t *values);
void sb_payload_scatter(SbPayload payload, uint8_t *rows, const uint8_t *values, SbLanes lanes);
/* Between the bytes that the access touches, in its region or a shadow of it, and `size` bytes for each lane. */
void sb_access_read(const SbAccess *access, const uint8_t *memory, uint8_t *values);
void sb_access_write(const SbAccess *access, uint8_t *memory, const uint8_t *values);

typedef struct {
    _Alignas(32) uint8_t bytes[SB_WARP_SIZE * SB_WIDEST_ACCESS];
} SbValues;
