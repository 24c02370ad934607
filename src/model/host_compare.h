/* The host's counterpart of the device's comparison kernels. */
#pragma once

#include "model/tally.h"

/* The addresses in `comparison` are pointers of this process. */
void sb_host_compare(const SbComparison *comparison);
