/* Follows undefined bits through the operations that work on ranges of memory: copies, tensor cores and textures. */
#pragma once

#include "sim/taint/undefined_state.h"

void sb_undefined_on_spans(void *state, const SbSpanAccess *access);
void sb_undefined_on_transfer(void *state, const SbTransfer *transfer);
void sb_undefined_on_product(void *state, const SbProduct *product);
