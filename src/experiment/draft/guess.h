/* One way to launch a kernel: the values in its part of a draft, which a trial may change. It lives in a pool. */
#pragma once

#include "experiment/draft/sketch.h"

typedef enum {
    SB_SCALAR_SIZE,  /* a length, a side or a pitch */
    SB_SCALAR_SMALL, /* an exponent, a radius or a number of rounds */
    SB_SCALAR_FLAG,  /* or an offset; it starts at 0 */
    SB_SCALAR_FIXED, /* a float, or an expression of other names */
} SbScalarRole;

typedef struct {
    const char *name;
    SbScalarRole role;
    int64_t value;
    const char *text; /* in place of `value`, for SB_SCALAR_FIXED */
    bool is_stated;   /* by the host's launch */
} SbScalarGuess;

typedef struct {
    const char *name;
    SbType type;
    const char *count, *init;
    uint64_t factor; /* by which the trial multiplied `count` */
    const char *symbol;
    bool is_input, is_output, has_type;
    bool use_is_unknown; /* so it was taken for both */
} SbBufferGuess;

enum { SB_MOST_DRAFT_BLOCKS = 3 };

typedef struct {
    const SbSketch *sketch;
    const SbHostLaunch *host; /* NULL if the source has no launch of it */
    bool host_is_certain;     /* it names the kernel, and no other launch of the kernel has another block */

    SbScalarGuess *scalars;
    size_t scalar_count;
    SbBufferGuess *buffers;
    size_t buffer_count;
    const char *descriptors; /* the lines of the buffers behind tensor maps, textures and surfaces */
    const char *args;

    SbDim blocks[SB_MOST_DRAFT_BLOCKS]; /* the likeliest is last */
    size_t block_count;
    bool other_blocks_work;   /* until that is known, a block that the source states is the only one written */
    const char *block_reason; /* why the kernel takes no other block; or NULL */
    const char *extent;       /* "threads: n" */
    const char *shared;       /* bytes of dynamic shared memory; or NULL */
    uint64_t shared_factor;
    bool block_is_stated, extent_is_stated, shared_is_stated;

    bool is_slow;        /* on the simulator */
    const char *outcome; /* of the trial, in sentences; or NULL */
} SbGuess;

/* With scalars and buffers of its own. */
SbGuess *sb_guess_copy(SbPool *pool, const SbGuess *guess);

bool sb_guess_has_output(const SbGuess *guess);

static inline SbDim sb_guess_block(const SbGuess *guess)
{
    return guess->blocks[guess->block_count - 1];
}

/* Appends the kernel's keys, from `params` to `launch`, with their comments. */
void sb_guess_write(SbPool *pool, const SbGuess *guess, GString *out);
