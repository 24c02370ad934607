/* Copies, fills, and waits for a value in memory. */
#pragma once

#include "program/server/state.h"

void sb_run_copy(SbProcess *process, SbOperation *operation);
bool sb_value_has_come(SbProcess *process, SbOperation *operation);
