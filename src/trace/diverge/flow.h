/* Follows data through a record, by the addresses that its launches and copies name. */
#pragma once

#include "trace/diverge/pairing.h"

/* The first log's event at which two processes' launches first wrote differently; SB_NO_EVENT if none did.
 * A difference that leftovers could explain counts only if it is seen to spread, which leftovers do not. */
uint32_t sb_first_difference(const SbPairing *pairing);

/* A digest of the uploads that made the array at `reach` what it was before `event`; 0 if none did. */
uint64_t sb_host_data(const SbLog *log, uint32_t event, const SbReach *reach);
