/* Keeps the program's other threads from giving the device work while one launch is watched.
 *
 * The lock is held in our callbacks, and let go while the program's own call runs. A call that is watched owns the gate
 * from its entry to its exit. All waits end after the settings' timeout, since the call that is waited for may be
 * waiting for the one that waits. */
#pragma once

#include <stdbool.h>

void sb_gate_lock(void);
void sb_gate_unlock(void);

/* Around every call that gives the device work or changes what memory there is. */
void sb_gate_enter(void);
void sb_gate_leave(void);

/* Between those two. Waits for other threads' calls to return, and holds up new ones until sb_gate_leave. */
bool sb_gate_own(void);
/* Whether another thread has timed out and gone in, since this one took the gate. */
bool sb_gate_bypassed(void);
