/* How far an approximate instruction's result may lie from the hardware's. */
#pragma once

#include "sim/isa/scalar.h"

typedef struct Bound Bound;

/* NULL for a form that must match bit for bit. */
const Bound *bound_find(const char *mnemonic);
bool bound_holds(const Bound *bound, const SbScalar *type, uint64_t source, uint64_t got, uint64_t want);
