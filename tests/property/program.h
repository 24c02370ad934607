/* Random straight-line kernels in which a block's threads pass data through shared and global memory.
 * Barriers stand exactly where a brute-force comparison of all accesses says that they must. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { SLOT_SIZE = 16, MOST_STEPS = 16 };

typedef enum { ACCESS_READ, ACCESS_WRITE, ACCESS_ATOMIC } Access;

/* Each thread touches `size` bytes, at `offset` in the slot that a permutation gives it. */
typedef struct {
    unsigned sync; /* before the access, aligned groups of this many threads meet at a barrier; 1 for none */
    Access access;
    bool shared, generic;
    unsigned size, offset;
    unsigned group;          /* threads trade slots within groups of this many */
    unsigned factor, addend; /* the permutation */
    unsigned idle_mask;      /* threads whose number has one of these bits skip the access */
    unsigned spelling;       /* picks among equivalent instructions */
} Step;

typedef struct {
    unsigned blocks, threads, step_count;
    Step steps[MOST_STEPS];
} Program;

Program program_generate(uint32_t seed);
/* The kernel takes a slot per thread of global memory, and a uint64_t per thread for its checksum of what it read.
 * The caller frees the text. */
char *program_ptx(const Program *program);
/* The checksums, from running the steps one after another. The caller frees them. */
uint64_t *program_checksums(const Program *program);
