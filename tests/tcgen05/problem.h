/* A random tcgen05.mma whose sums are exact, laid out by the manual, and its plain product. */
#pragma once

#include "tcgen05/blocks.h"

typedef enum { F16, TF32, F8F6F4, I8, MXF8F6F4, MXF4, MXF4NVF4 } Kind;

typedef struct {
    const char *d, *a, *b;
    Kind kind;
    unsigned m, n;
    bool pair, sparse, weight_stationary;
    bool a_in_tmem, transpose_a, transpose_b, negate_a, negate_b;
    bool ignores_d, disables_lanes, ue4m3;
    Swizzle swizzle;
    unsigned scale_d, lane, selector;
    unsigned scale_count, a_scale_id, b_scale_id;
} Form;

/* Runs the form, and asserts each element of D and its mask. One element each of A, B, D and the scale factors, and
 * one row's metadata, is undefined. */
void check_product(const Form *form);
