/* Tells the server of the program's streams, events and waits. */
#pragma once

#include "program/injected/call.h"
#include "program/injected/context.h"
#include "program/monitor/tell.h"

extern const SbHook sb_stream_hooks[];

/* The server's number for a stream that sb_call_stream has named. 0 if it is being captured, so that nothing in it runs
 * now. */
SbHandle sb_stream_id(const SbContext *context, CUstream handle);
/* Likewise, for a stream among the arguments of the thread's call. */
SbHandle sb_call_stream_id(const SbCall *call, CUstream stream);
/* For a chain of a graph's nodes. */
SbHandle sb_new_graph_stream(const SbContext *context);
SbHandle sb_event_id(CUevent event);

void sb_tell_record(SbHandle event, SbHandle stream);
void sb_tell_stream_wait(SbHandle stream, SbHandle event);
void sb_tell_host_wait(SbWaitTarget target, SbHandle id);
/* Whether more than one stream has had work. */
bool sb_has_several_streams(void);
