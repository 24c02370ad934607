/* Sweeps, offsets and lost inputs, on either backend. */
#pragma once

#include "support/command.h"

void add_sweep_tests(const char *backend);

/* An experiment on sweeps.cu, whose second line is the first of `rest`. */
const char *write_sweep(Scratch *scratch, const char *name, const char *rest);

/* For `rest`: the first row's sum, in fewer parts from 4 rows on unless the variant is `fixed`. */
#define ROW_SUMS                                                                                                    \
    "params: {rows: 1, splits: 8 if rows < 4 else 2}\n"                                                             \
    "buffers: {x: {type: f32, count: rows * 300, init: normal}, y: {type: f32, count: rows, output: {count: 1}}}\n" \
    "launch: {kernel: split_sum, grid: rows, block: 1, args: [x, y, 300, splits]}\n"                                \
    "variants: {adaptive: {}, fixed: {params: {splits: 8}}}\n"
