/* Moves pages that the program has already into a file that the device can map, and back, in place and with their
 * contents. A byte's offset in the file is its address, so ranges that share a page share it there too. Functions
 * return a CUresult. */
#pragma once

#include "model/device_protocol.h"

/* The descriptor stays this module's. */
int sb_shared_pages_add(SbByteRange bytes, int *file);
/* Takes bytes that were added. */
void sb_shared_pages_remove(SbByteRange bytes);
