/* What the host passes to samebits' own kernels. Addresses are integers, as in the driver API. */
#pragma once

#include "model/poison.h"
#include "model/tally.h"

enum {
    SB_DEVICE_CHUNK_SIZE = 64 * 1024,
    SB_SECRET_SIZE = 192,
    SB_LONGEST_SHORT_INPUT = 240, /* up to this length XXH3 is another algorithm, and not worth a warp */
    SB_DIGEST_THREADS = 128,
    SB_COMPARE_THREADS = 256,
    SB_RESET_THREADS = 256,
    SB_FILL_THREADS = 256,
    SB_GUARD_SIZE = 4096,
    SB_STRESS_SIZE = 1 << 20,
};

/* sb_hash_chunks: one warp per chunk along x, one array along y. */
typedef struct {
    uint64_t data, data_stride; /* both multiples of 16 */
    uint64_t size;
    /* Per array: a hash per chunk. In place of a last chunk's hash stand its bytes, if it is a short input. */
    uint64_t hashes, hashes_stride;
    uint64_t secret[SB_SECRET_SIZE / 8];
} SbHashArguments;

/* A stretch of device memory that is checked, saved or restored between runs. */
typedef struct {
    uint64_t address;
    uint64_t reset_size; /* 0 while it is taken to be read-only */
    uint64_t source;     /* a pristine copy; 0 to fill with a pattern */
    SbPattern constant;
    int32_t poison_of;                        /* the buffer whose poison is the pattern; -1 for `constant` */
    uint32_t guard;                           /* 1 before a buffer, 2 after it; else 0 */
    uint64_t stash, stash_stride, stash_size; /* where each run's output is put aside */
} SbResetRegion;

/* sb_reset: one region along y. */
typedef struct {
    uint64_t regions;
    uint64_t finished_poisons; /* an SbPattern per buffer, of the run that has ended; 0 before the first */
    uint64_t coming_poisons;   /* 0 after the last */
    uint64_t finished_slot;
    uint64_t damage; /* a uint32_t per region: SB_GUARD_SIZE less the distance of the nearest changed guard byte */
    uint64_t alarm;  /* a uint32_t that the host can read, set with any damage */
} SbResetArguments;

typedef struct {
    uint64_t address, size;
    uint64_t word; /* the element, repeated */
} SbFillArguments;

/* sb_cut: zeroes what lies past an output's length. */
typedef struct {
    uint64_t address, size; /* of the compared part */
    uint64_t unit;          /* bytes for each that the length counts */
    uint64_t length;        /* its address */
    uint64_t length_size;
    uint64_t most;   /* the largest bits that are a valid length */
    uint64_t excess; /* a uint64_t that the host can read, which gets the bits of a length that is not valid */
} SbCutArguments;

typedef struct {
    uint64_t scratch, cycles;
    uint32_t first_line, lines;
} SbStressArguments;

typedef struct {
    uint32_t word, size;
} SbPoisonSharedArguments;

#ifndef __CUDACC__
extern const char sb_device_ptx[];
#endif
