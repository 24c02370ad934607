/* Pinned and managed memory that nothing has written. The host's writes are not followed, but the system knows which
 * pages have ever been touched, and only the others count as undefined. */
#pragma once

#include "program/server/state.h"

/* For a new allocation that the host shares. */
void sb_untouched_add(SbProcess *process, SbAllocation *allocation);
/* Before an operation: defines the pages that have been touched since the last one. */
void sb_untouched_refresh(SbProcess *process);
