/* The order that CUDA promises between a program's operations, and which of their accesses it leaves racing. It is told
 * of the host's calls and of the bytes that each operation touched. It knows nothing of time, of devices' insides or of
 * source lines, and links only libc.
 *
 * The host is one agent, whichever of its threads acts. A graph's launch is told as the streams and events that would
 * order its nodes in the same way. Memory stays bounded: an access is forgotten once later ones stand for it, or once
 * everything that is still to come must follow it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct SbOrder SbOrder;
typedef struct SbOrderStream SbOrderStream;
/* Some operations, with all that precede them: what an event holds. It never changes. */
typedef struct SbOrderPoint SbOrderPoint;
typedef struct SbOrderOp SbOrderOp;

/* `release_tag` is called once for each operation, when neither the caller nor the order refers to it any more. */
SbOrder *sb_order_new(void (*release_tag)(void *tag));
/* The caller has freed its streams and points, and released its operations. */
void sb_order_free(SbOrder *order);

/* CUDA Runtime API, "Stream synchronization behavior". A per-thread default stream is a blocking one, and a device has
 * one legacy stream at a time. */
typedef enum { SB_STREAM_LEGACY, SB_STREAM_BLOCKING, SB_STREAM_NON_BLOCKING } SbStreamKind;

SbOrderStream *sb_order_stream_new(SbOrder *order, unsigned device, SbStreamKind kind);
/* Its operations still count, also for a wait on its device or on the legacy stream. */
void sb_order_stream_free(SbOrderStream *stream);

/* The caller frees these. A record, like a wait, is an action in its stream, so the legacy stream's rules apply to it.
 */
SbOrderPoint *sb_order_record(SbOrderStream *stream);
SbOrderPoint *sb_order_record_device(SbOrder *order, unsigned device);
SbOrderPoint *sb_order_point_copy(const SbOrderPoint *point);
void sb_order_point_free(SbOrderPoint *point);
bool sb_order_point_covers(const SbOrderPoint *point, const SbOrderOp *op);
void sb_order_stream_wait(SbOrderStream *stream, const SbOrderPoint *point);
/* Every operation that the point covers has been given its touches. */
void sb_order_host_wait(SbOrder *order, const SbOrderPoint *point);

/* The caller releases the result. An operation that `overlaps` is a programmatic dependent launch: its early touches
 * follow what the early touches of the launch before it follow, and what its stream has waited for since. It overlaps
 * nothing unless the operation before it in its stream `is_launch`. */
SbOrderOp *sb_order_enqueue(SbOrderStream *stream, bool is_launch, bool overlaps, void *tag);
/* An access by the host: it follows what the host has waited for, and precedes every later operation. */
SbOrderOp *sb_order_host_op(SbOrder *order, void *tag);
void sb_order_op_release(SbOrderOp *op);
void *sb_order_op_tag(const SbOrderOp *op);
/* Says, before the next operation of its stream is enqueued, that the launch lets its dependent start only after its
 * own wait. That dependent then overlaps this launch alone. */
void sb_order_triggers_late(SbOrderOp *op);
/* Whether all of `first` happens before all of `second` but for its early touches. The caller has not yet released
 * `second`. */
bool sb_order_precedes(const SbOrderOp *first, const SbOrderOp *second);
bool sb_order_host_knows(const SbOrder *order, const SbOrderOp *op);

typedef struct {
    uint64_t start, end;
    bool writes, atomic;
    bool early;       /* by a thread of a dependent launch, before its wait */
    const void *site; /* the caller's; valid for as long as the operation's tag */
} SbTouch;

typedef struct {
    const SbOrderOp *first, *second;
    SbTouch first_touch, second_touch; /* cut to the bytes in common */
} SbOrderConflict;

/* Compares the operation's touches, which may overlap each other, with those of other operations, and remembers them.
 * An operation may be given touches several times, and only after all that precede it have been given theirs. A
 * conflict is a byte that two unordered operations touch, one of them writing and not both atomic. If a touch has
 * conflicts on a byte, at least one is told; the others are with operations that precede one that is told.
 * `on_conflict` may ask the order questions about operations, but not change it. */
void sb_order_touch(SbOrderOp *op, const SbTouch *touches, size_t count,
                    void (*on_conflict)(const SbOrderConflict *conflict, void *context), void *context);
/* For memory that is gone. */
void sb_order_forget(SbOrder *order, uint64_t start, uint64_t end);

/* Visits, in order and cut to the range, the bytes that were touched by an operation which the host has not waited for.
 * They are what the host's own accesses can race with. */
void sb_order_each_pending(const SbOrder *order, uint64_t start, uint64_t end,
                           void (*visit)(uint64_t start, uint64_t end, bool written, void *context), void *context);
