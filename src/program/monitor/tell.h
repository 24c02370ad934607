/* Messages to the server. */
#pragma once

#include "model/monitor_protocol.h"
#include "program/injected/tracer.h"
#include "program/standin/process/connection.h"
#include "program/standin/process/stack.h"

typedef SB_LIST(char) SbOutgoing;
typedef SB_LIST(SbMonitoredTouch) SbTouches;

/* Returns the reply's value. */
uint64_t sb_tell(SbDeviceRequest request, const void *payload, size_t size);
SbDeviceReply sb_tell_for_reply(SbDeviceRequest request, const void *payload, size_t size);
/* `text` may be NULL. */
void sb_tell_seen(SbHandle kernel, SbHandle stack, SbObservation observation, const char *text);
/* For streams and events. */
SbHandle sb_new_handle(void);

/* An operation whose bytes are not looked at. It still orders others, as one in the legacy stream does. */
void sb_tell_unchecked(SbHandle stream);

/* Returns where the bytes are, until more are added. Without `bytes`, they are for the caller to fill in. */
void *sb_outgoing_add(SbOutgoing *payload, const void *bytes, size_t size);
void sb_outgoing_add_text(SbOutgoing *payload, const char *text);
