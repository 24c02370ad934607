/* Reads requests from a connection, and writes the replies. */
#pragma once

#include "program/server/state.h"

/* False once the connection has ended. The payload is followed by a NUL. */
bool sb_call_receive(SbServedCall *call);
/* Whether a request that wants no reply is waiting to be received. */
bool sb_call_has_run_ahead(const SbServedCall *call);
/* A reply that cannot be sent is dropped: the end of the connection follows. */
void sb_call_reply(SbServedCall *call);
/* Closes the connection. */
void sb_call_free(SbServedCall *call);
