/* Streams and events: the program's, and the bare ones that the device knows by number. */
#pragma once

#include "program/standin/driver/context.h"

/* The graph nodes that captured work is to follow. It owns both arrays. */
typedef struct {
    CUgraphNode *nodes;
    CUgraphEdgeData *edges;
    size_t count;
} SbCuDependencies;

/* Leaves out nodes that are there already. `edges` may be NULL. */
void sb_cu_dependencies_add(SbCuDependencies *to, const CUgraphNode *nodes, const CUgraphEdgeData *edges, size_t count);
void sb_cu_dependencies_clear(SbCuDependencies *dependencies);

enum { SB_CU_ATTRIBUTE_COUNT = 32 }; /* more than any CUlaunchAttributeID */

typedef struct {
    SbCuObject object;
    SbHandle id;
    SbStreamRole role;
    uint64_t thread; /* whose default stream it is */
    CUlaunchAttributeValue attributes[SB_CU_ATTRIBUTE_COUNT];
    void *capture; /* the handle of the one that it is in, or was in last */
    SbCuDependencies dependencies;
    CUgraphNode last_captured;
} SbCuStream;

typedef struct {
    SbCuObject object;
    SbHandle id;
    unsigned flags;
    uint64_t recorded_at; /* nanoseconds; 0 if never */
    void *capture;        /* the handle of the one that it was last recorded in, if it was captured */
    SbCuDependencies dependencies;
} SbCuEvent;

extern const SbCuKind sb_cu_stream_kind, sb_cu_event_kind;
/* What the stream 0 stands for in the call that this thread is making. */
extern _Thread_local CUstream sb_cu_default_stream;
extern _Thread_local bool sb_cu_in_host_call;

SbCuStream *sb_cu_stream_new(SbCuContext *context, SbStreamRole role);
/* Makes a default stream on its first use. Fails with the sticky error too. */
CUresult sb_cu_stream_find(CUstream handle, SbCuStream **stream);
// NOLINTBEGIN(bugprone-macro-parentheses)
#define ENTER_STREAM(stream, handle) \
    ENTER();                         \
    SbCuStream *stream;              \
    TRY(sb_cu_stream_find(handle, &(stream)))
// NOLINTEND(bugprone-macro-parentheses)

/* Where an operation goes, and where in the program it comes from. */
typedef struct {
    SbHandle stream, stack, graph_stack;
} SbCuPlace;

static inline SbDeviceRequest sb_cu_request(SbDeviceAsk ask, SbHandle id, SbCuPlace place)
{
    return (SbDeviceRequest){
        .ask = ask, .id = id, .stream = place.stream, .stack = place.stack, .graph_stack = place.graph_stack};
}

SbHandle sb_cu_bare_stream_new(CUdevice device, SbStreamRole role);
SbHandle sb_cu_bare_event_new(void);

CUresult sb_cu_event_record(SbCuEvent *event, SbCuPlace place);
CUresult sb_cu_event_await(const SbCuEvent *event, SbCuPlace place);
