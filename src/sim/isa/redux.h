/* The arithmetic of redux.sync. */
#pragma once

#include "sim/isa/isa.h"

/* The result is `op->apply` folded over the members' values, in any order. If `op->is_float`, the fold starts from
 * apply(first, first), so that a lone value too loses its sign to .abs, or its payload if it is a NaN.
 * False if the form is not supported. */
bool sb_redux_decode(const char *mnemonic, SbAtomicOp *op);
