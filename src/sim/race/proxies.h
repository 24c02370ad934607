/* PTX ISA, "Proxies": an access through another proxy than the generic one needs more than order. */
#pragma once

#include "sim/race/check.h"

/* Reports the cell's earlier accesses that conflict with this one and are ordered before it, but lack that fence. */
void sb_check_proxy(const SbRaceCheck *check);
