/* Notices a call of the driver that does not return, as happens when a GPU has fallen off the bus. One thread of a
 * process calls the driver. */
#pragma once

#define SB_WATCHDOG_VARIABLE "SAMEBITS_DRIVER_TIMEOUT"

/* Starts a thread, which calls `on_hang` at most once, with a sentence for the user. */
void sb_watchdog_start(void (*on_hang)(const char *message));
/* A call may wait for the kernels that are queued, so it gets their time on top of its own. */
void sb_watchdog_allow(double kernel_seconds);

/* `call` must be a literal. The second returns `result`. */
void sb_watchdog_enter(const char *call);
int sb_watchdog_leave(int result);
