/* What the two memories hold before a case, and how a recording tells what they hold after it. */
#pragma once

#include "tensor/cases.h"

typedef struct {
    uint8_t global[GLOBAL_SIZE], shared[SHARED_SIZE];
    uint32_t transaction_bytes;
} Memories;

void memories_fill(Memories *memories, const Case *drawn);

/* The digest of the memory that the case writes, and for a load the bytes counted on the mbarrier.
 * The caller frees it. */
char *memories_outcome(const Memories *memories, const Case *drawn);
