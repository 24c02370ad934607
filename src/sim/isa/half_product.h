/* The commonest mma and wmma, with 16-bit factors and f32 sums, for hosts with AVX2. It gives the bits of product.c. */
#pragma once

#include "sim/isa/matrix.h"

/* Whether this host can compute that product here. */
bool sb_half_product_applies(const SbMatrixOp *op);
/* As sb_matrix_compute. */
void sb_half_product(const SbMatrixOp *op, void *const *destinations, const void *const *sources);
