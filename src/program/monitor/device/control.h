/* What the monitor shares with its callbacks, which the Sanitizer API patches into the program's machine code, and with
 * its own kernel. An instruction is known by its index in its kernel, from 1. */
#pragma once

#include <stdint.h>

enum {
    SB_INSTRUCTION_SIZE = 16,
    SB_UNKNOWN_INSTRUCTION = 0x7fff, /* in another function, or further on than that */

    /* A footprint has a bit for each byte, in a bitmap for each page and kind of access. */
    SB_PAGE_BITS = 20,
    SB_BITMAP_WORDS = 1 << (SB_PAGE_BITS - 5),
    SB_GRANULE_BITS = 9, /* the bytes for which the accessing instructions are noted together */
    SB_PAGE_GRANULES = 1 << (SB_PAGE_BITS - SB_GRANULE_BITS),
    SB_MOST_PAGE_PROBES = 64,
    SB_COLLECT_THREADS = 256,

    SB_SHADOW_PAGE_BITS = 16,
    SB_MOST_SHADOWED_BLOCKS = 510,
    SB_MOST_RACING_PAIRS = 64,
    SB_MOST_DELAYED_SITES = 16,
};

/* The low bits of a page's key. The first two are the Sanitizer API's flags; an atomic has both. */
enum {
    SB_TOUCH_READS = 1 << 0,
    SB_TOUCH_WRITES = 1 << 1,
    SB_TOUCH_STRONG = 1 << 2, /* a volatile, relaxed, acquiring or releasing load or store */
    SB_TOUCH_EARLY = 1 << 3,  /* before the kernel's wait for the launch that it depends on */
    SB_TOUCH_BITS = 4,
};

/* What the callbacks do in one run. */
enum {
    SB_TASK_FOOTPRINT = 1 << 0,
    SB_TASK_COMPARE = 1 << 1, /* with that: whether the writes change anything */
    SB_TASK_PLACES = 1 << 2,  /* with that: which instructions touch each granule */
    SB_TASK_RACES = 1 << 3,
    SB_TASK_DELAY = 1 << 4,
    SB_TASK_CONFINE = 1 << 5, /* a warp ends before it leaves the pages of the last footprint */
    SB_TASK_DEADLINE = 1 << 6,
    SB_TASK_OVERLAP = 1 << 7, /* with a footprint: accesses are early while the predecessor runs */
};

typedef struct {
    uint32_t last, inverted_first; /* maxima, so that they start as zeros */
} SbGranulePlaces;

/* Of four bytes. Each is 0 or an access, as races.cuh packs it. */
typedef struct {
    uint64_t write, written_value, reads[2];
} SbShadowWord;

typedef struct {
    uint16_t barriers;
    uint8_t cluster_arrivals, cluster_waits;
} SbThreadClock;

typedef struct {
    uint32_t ticks;        /* counts its __syncwarp()s and its signals */
    uint32_t signalled_at; /* a signal is an arrival at a named barrier or an mbarrier */
} SbWarpClock;

typedef struct {
    SbThreadClock threads[1024];
    SbWarpClock warps[32];
} SbBlockClocks;

enum {
    SB_PAIR_SHARED = 1 << 0,
    SB_PAIR_FIRST_WRITES = 1 << 1,
    SB_PAIR_SECOND_WRITES = 1 << 2,
    SB_PAIR_HAS_STRONG = 1 << 3, /* one of the two is atomic or strong */
    SB_PAIR_ACROSS_BLOCKS = 1 << 4,
    SB_PAIR_IN_ONE_WARP = 1 << 5,
    SB_PAIR_SAME_VALUE = 1 << 6, /* the writes store one value, or the write stores what was there */
};

/* Two accesses that no barrier orders. The rest is of the first such pair that was seen. */
typedef struct {
    uint64_t key; /* the SB_PAIR_ flags << 32 | the first instruction << 16 | the second */
    uint64_t address;
    uint32_t blocks[2], threads[2]; /* linear, with the blocks of a cluster side by side */
} SbRacingPair;

/* Of a dependent launch with sb_overlap_predecessor. */
typedef struct {
    uint32_t has_ended;   /* the predecessor, as far as the launch can tell */
    uint32_t has_entered; /* a block of the launch has begun before that */
    uint32_t is_active;   /* an early access has been made since the predecessor last looked */
    uint32_t was_cut_short;
    uint32_t has_triggered; /* sb_overlap_successor has begun before that */
} SbOverlap;

typedef struct {
    uint32_t page_count, edge_count;
    uint32_t lost_pages;        /* the table was too full for some */
    uint32_t stray_instruction; /* that was about to leave the footprint */
    uint32_t is_overdue, lost_pairs;
    uint64_t started_at; /* on the device's clock, in nanoseconds */
    SbOverlap overlap;
    SbRacingPair pairs[SB_MOST_RACING_PAIRS];
} SbRunOutcome;

typedef struct {
    uint32_t tasks;
    uint32_t early_end;      /* the instructions before it are early */
    uint32_t slot_mask;      /* of the footprint's table */
    uint32_t has_strong;     /* whether `strong` is worth reading */
    uint64_t code;           /* the address of the kernel's first instruction */
    uint64_t keys, bitmaps;  /* by slot: a uint64_t, 0 if free; and SB_BITMAP_WORDS of uint32_t */
    uint64_t changed;        /* by slot: a uint32_t */
    uint64_t places;         /* by slot: SB_PAGE_GRANULES of SbGranulePlaces */
    uint64_t used;           /* the slots that have a key, as uint32_t */
    uint64_t strong;         /* a bit for each instruction */
    uint64_t shadowed_pages; /* sorted, as uint64_t */
    uint64_t global_shadow, shared_shadow, clocks;
    uint32_t shadowed_page_count, shadowed_block_count;
    uint32_t shared_words; /* of a block */
    uint32_t seed;
    uint64_t delays_end, deadline;           /* nanoseconds from the run's start */
    uint16_t delayed[SB_MOST_DELAYED_SITES]; /* instructions; all of them if the first is 0 */
    SbRunOutcome outcome;
} SbRunControl;

/* The edges of a page are the offsets at which its ranges start and end, in order. */
typedef struct {
    uint64_t key;
    uint32_t first_edge, edge_count; /* no edges if there was no room for them */
    uint32_t slot, changed;
} SbCollectedPage;

/* sb_collect_footprint, which also clears the bitmaps. */
typedef struct {
    uint64_t control;
    uint64_t pages, edges; /* an SbCollectedPage for each used slot; and uint32_t */
    uint64_t outcome;      /* gets the first fields of the control's */
    uint64_t most_edges;
} SbCollectArguments;

/* sb_overlap_predecessor and sb_overlap_successor. */
typedef struct {
    uint64_t overlap;
    uint64_t is_issued; /* a uint32_t that the host sets once both later launches are in the stream */
} SbOverlapArguments;

#ifndef __CUDACC__
extern const char sb_patches_image[], sb_patches_image_end[], sb_collect_ptx[], sb_overlap_ptx[];
#endif
