/* The regions that the program has open. They hold for all its threads. The tracer and the stand-in each have a copy of
 * this, and each exports the two functions that Python looks up by name. */
#pragma once

#include "model/marking.h"

SbMarking sb_marking(void);
void sb_marking_enter(void);
void sb_marking_leave(void);
/* As if only the regions that are still open had ever been entered. */
void sb_marking_restart(void);

void samebits_region_enter(const char *name);
void samebits_region_leave(void);
