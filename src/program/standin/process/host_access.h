/* Tells the device of the host's accesses to watched pages, and lets them go through. */
#pragma once

#include "model/device_protocol.h"

/* Installs the fault handler, unless it is there already. */
void sb_host_access_start(void);
/* For an access that the kernel makes on the program's behalf. */
void sb_host_access_report(SbByteRange bytes, bool writes);
/* The host call that the calling thread's accesses belong to; 0 for none. */
void sb_host_access_attribute_to(SbHandle call);
