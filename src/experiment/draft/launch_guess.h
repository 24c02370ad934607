/* The block, the grid and the shared memory of a guess. */
#pragma once

#include "experiment/draft/guess.h"
#include "experiment/draft/host_expression.h"

/* The extent of a kernel that gives each block a row, and whose one size is the length of that. */
#define SB_ROW_PER_BLOCK "grid: 4"

/* The sizes that a buffer's count is taken to be the product of. */
typedef struct {
    const char *names[3];
    size_t count;
    const char *product;
} SbSides;

/* Sets `host` and the blocks. Returns the scope of that launch, in which its block has the experiment's names. */
SbHostScope sb_guess_blocks(SbPool *pool, const SbSketches *kernels, const SbHostCode *host, SbGuess *guess);
/* Sets the extent and the shared memory. By now `scope` has the scalars' names too. */
void sb_guess_extent(const SbHostScope *scope, const SbSides *sides, SbGuess *guess);
