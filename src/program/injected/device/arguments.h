/* What the tracer passes to its own kernels. */
#pragma once

#include <stdint.h>

enum {
    SB_SPAN_THREADS = 256,
    SB_SUMMARY_THREADS = 256,
    SB_SUMMARY_STRIDE = 16 * 1024, /* bytes that one block loads at a time */
    SB_MOST_SUMMARIZED = 32,       /* areas in one launch */
    SB_ADDRESS_WINDOWS = 4,
};

/* At most one chunk of the digest. */
typedef struct {
    uint64_t address;
    uint64_t source; /* for a move; 0 for zeros */
    uint64_t size;
} SbDeviceSpan;

/* sb_hash_spans: a warp per span. sb_move_spans: a block per span. */
typedef struct {
    uint64_t spans, count;
    uint64_t hashes;
    uint64_t secret[24]; /* XXH3's */
} SbSpanArguments;

/* Sums over one area, for model/log.h's SbReach and SbWrite. They start as zeros. */
typedef enum {
    SB_SUMMARY_BEFORE,
    SB_SUMMARY_WORDS,
    SB_SUMMARY_ADDRESSES,
    SB_SUMMARY_TILES_BEFORE,
    SB_SUMMARY_TILES_AFTER,
    SB_SUMMARY_VALUES,
    SB_SUMMARY_PLAIN_VALUES,
    SB_SUMMARY_PLAIN_PLACES,
    SB_SUMMARY_SUM_COUNT,
    /* The others are maxima, over the changed words. The upper half is a word's index plus one, and the lower its bits.
     */
    SB_SUMMARY_LAST_BEFORE = SB_SUMMARY_SUM_COUNT,
    SB_SUMMARY_LAST_AFTER,
    SB_SUMMARY_NOT_FIRST, /* of the complement, with no bits */
    SB_SUMMARY_COUNT,
} SbSummaryField;

typedef struct {
    uint64_t fields[SB_SUMMARY_COUNT];
} SbSummary;

typedef struct {
    uint64_t address, size;
    uint64_t copy;      /* of the 16-byte vectors that hold it; 0 to keep none */
    uint64_t end_block; /* the first that belongs to the next area */
} SbSummarizedArea;

typedef struct {
    uint64_t start, size;
} SbAddressWindow;

/* sb_summarize_before and sb_summarize_after. */
typedef struct {
    uint64_t summaries; /* an SbSummary per area */
    uint64_t tickets;   /* a uint32_t */
    /* If not 0, the last block moves the summaries there, clears them, and stores `serial` at `published`. */
    uint64_t destination, published, serial;
    uint64_t area_count;
    uint64_t block_size; /* bytes that one block looks at: a multiple of SB_SUMMARY_STRIDE */
    SbAddressWindow windows[SB_ADDRESS_WINDOWS];
    SbSummarizedArea areas[SB_MOST_SUMMARIZED];
} SbSummaryArguments;

#ifndef __CUDACC__
extern const char sb_tracer_ptx[];
#endif
