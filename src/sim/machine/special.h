/* The special registers that keep their value while a thread lives. */
#pragma once

#include "sim/machine/machine.h"

/* -1 if there is none of that name. */
int sb_special_find(const char *name);
/* Whether it differs between blocks. */
bool sb_special_varies(int special);
void sb_special_values(int special, const SbWarp *warp, uint32_t *values);
