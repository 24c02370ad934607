/* One of the program's processes, with a simulated device of its own. */
#pragma once

#include "program/server/state.h"

SbProcess *sb_process_new(SbServer *server, uint64_t token, int pid);
/* Passes on what has been found. */
void sb_process_free(SbProcess *process);
/* Sets the reply, or what it has to wait for. Not for SB_ASK_HELLO. */
void sb_process_answer(SbServedCall *call);
