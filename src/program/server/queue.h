/* Runs each operation as soon as all that happen before it have run. That is at once, unless one of them waits for
 * something that the program has yet to do. */
#pragma once

#include "program/server/state.h"

void sb_serve_operation(SbServedCall *call);
void sb_serve_next_host_call(SbServedCall *call);
/* Does whatever can be done. */
void sb_queue_advance(SbProcess *process);

/* The host is about to wait, so a host function that has been put off is due. */
void sb_hasten_host_calls(SbProcess *process);

/* With one hold, and no place in a stream. */
SbOperation *sb_host_operation(SbProcess *process, const SbDeviceRequest *request);
/* The host function that is running under that number; or NULL. */
SbOperation *sb_running_host_call(const SbProcess *process, SbHandle id);
/* For sb_order_new. */
void sb_operation_free(void *data);
