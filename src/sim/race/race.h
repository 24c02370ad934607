/* The detector of data races. */
#pragma once

#include "sim/machine/observer.h"

/* It lives in the machine's pool, and keeps its state in the `slot` of each `shadows`. */
SbObserver sb_race_detector(SbMachine *machine, size_t slot);
