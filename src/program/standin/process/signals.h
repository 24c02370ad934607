/* Shares SIGSEGV and SIGTRAP with the program, which sets and sees its own handlers as if ours were not there. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <ucontext.h>

/* Returns whether the signal was the stand-in's. It runs with all other signals blocked, and may itself fault. */
typedef bool SbSignalFilter(int number, const siginfo_t *info, ucontext_t *context);

/* To be called once. From then on, the program cannot block those two signals. */
void sb_signals_filter(SbSignalFilter *filter);
