/* Reads requests from a connection, and writes the replies. */
#pragma once

#include "program/server/state.h"

/* False once the connection has ended. The payload is followed by a NUL. */
bool sb_call_receive(SbServedCall *call);
/* A reply that cannot be sent is dropped: the end of the connection follows. */
void sb_call_reply(SbServedCall *call);
/* Closes the connection. */
void sb_call_free(SbServedCall *call);
