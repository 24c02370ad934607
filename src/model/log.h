/* What the tracer writes for one process: a header, then frames, little-endian and aligned to 8 bytes. A frame's size
 * is stored last, so a log is whole up to its first zero or its last whole frame, however the process ended.
 *
 * A record is a stored format (docs/results.md): its frames may be added to, but never changed. The log of a replay
 * lasts only until the result is made. The tracer includes this header, so it uses no GLib. */
#pragma once

#include <assert.h>

#include "base/digest.h"
#include "model/derived_tolerance.h"

#define SB_RECORD_MAGIC "samebits record\n"
#define SB_REPLAY_MAGIC "samebits replay\n"

enum { SB_LOG_VERSION = 1, SB_LOG_ALIGNMENT = 8, SB_NO_RANK = -1 };

typedef struct {
    char magic[16];
    uint32_t version;
    int32_t rank;
} SbLogHeader;

typedef enum {
    SB_FRAME_TEXT = 1, /* followed by the text and a NUL */
    SB_FRAME_KERNEL,
    SB_FRAME_SKIPPED,
    SB_FRAME_PROBLEM,
    SB_FRAME_END, /* the process ended by itself, and nothing is missing */
    SB_FRAME_CUT, /* it went on, but the rest is missing */
    SB_FRAME_LAUNCH,
    SB_FRAME_COPY,
    SB_FRAME_OUTPUT,
    SB_FRAME_REPLAY,
    SB_FRAME_FAULT,
    SB_FRAME_SIMULATED,    /* the first, if the device was the simulator */
    SB_FRAME_MARKED,       /* in a replay: the launches before it lie outside the regions that the process marks */
    SB_FRAME_NODES_VARIED, /* the next replay is of a graph whose nodes have been replayed, and account for it */
    SB_FRAME_WORKSPACE,
    SB_FRAME_TUNED,
    SB_FRAME_KIND_END,
} SbFrameKind;

typedef struct {
    uint32_t size, kind; /* `size` counts this struct too */
} SbFrame;

/* Texts are numbered from 1 in the order of their frames, and so are kernels. Text 0 is none. */
typedef uint32_t SbTextId;
typedef uint32_t SbKernelId;

enum {
    SB_CODE_SEEN = 1 << 0, /* all of it; else it may hold more than the other flags say */
    SB_CODE_FLOAT_ATOMICS = 1 << 1,
    SB_CODE_OTHER_ATOMICS = 1 << 2,
    SB_CODE_SWAP_LOOPS = 1 << 3,        /* compare-and-swap, which is also how a float is added in shared memory */
    SB_CODE_TENSOR_REDUCTIONS = 1 << 4, /* whose type is in a tensor map, and not in the code */
    SB_CODE_GRAPH = 1 << 5,
};

typedef struct {
    SbFrame frame;
    SbTextId name, library;
    uint32_t code;       /* SB_CODE_ flags */
    uint32_t in_regions; /* of its launches; counted in place */
    uint64_t code_hash;
    uint64_t launches; /* counted in place */
} SbKernelFrame;

/* Launches that were chosen, but ran once and untouched. */
typedef struct {
    SbFrame frame;
    SbKernelId kernel;
    SbTextId reason;
    uint64_t launches; /* counted in place */
} SbSkippedFrame;

typedef struct {
    SbFrame frame;
    SbTextId message;
    uint32_t unused;
} SbProblemFrame;

typedef struct {
    uint32_t grid[3], block[3], shared;
} SbLaunchShape;

/* Where a pointer stands among a launch's arguments. */
typedef struct {
    uint32_t node; /* from 1 in a graph; else 0 */
    uint16_t argument, byte;
} SbPointerPlace;

enum { SB_NO_ARGUMENT = UINT16_MAX };

/* Memory that a launch could reach: from one of its pointers to the next, or to the end of the allocation. */
typedef struct {
    uint64_t address;
    uint32_t size;
    uint16_t managed;   /* 1 if the host can write it without a copy */
    uint16_t shortened; /* 1 if the pointer could reach further than was looked */
    SbPointerPlace place;
    uint64_t before; /* a digest of all of it, before the launch */
} SbReach;

/* How a launch changed one SbReach. The digests are sums over places counted from its start; trace/diverge/similarity.c
 * says what each is for. */
typedef struct {
    uint32_t reach;
    uint32_t addresses;                 /* 1 if some of what was written looks like a device address */
    uint32_t first, last;               /* bytes, to within a word */
    uint32_t last_before, last_after;   /* the last 4-byte word that changed */
    uint64_t words;                     /* how many did */
    uint64_t tiles_before, tiles_after; /* of the 512-byte tiles that hold those words */
    uint64_t inner_values;              /* of those words, but for zeros and the last */
    uint64_t plain_values;              /* of those words, but for zeros and addresses */
    uint64_t plain_places;              /* of where the latter are */
} SbWrite;

static inline bool sb_write_may_go_on(const SbReach *reach, const SbWrite *write)
{
    return reach->shortened && write->last >= reach->size - reach->size / 16;
}

typedef struct {
    uint32_t digest; /* addresses are left out */
    uint32_t size;
} SbArgumentDigest;

/* Followed by its arguments, reaches and writes. */
typedef struct {
    SbFrame frame;
    SbKernelId kernel;
    uint32_t stream;     /* from 0, in the order of first use */
    SbTextId range;      /* of NVTX */
    SbTextId unobserved; /* why it has no reaches */
    SbLaunchShape shape;
    uint32_t argument_count, reach_count, write_count;
    uint32_t everything; /* 1 if all of the context's own memory was looked at, and not only where the pointers lead */
    uint32_t foreign;    /* 1 if an argument points to host-mapped or shared memory, which is not looked at */
} SbLaunchFrame;

typedef enum { SB_COPY_UPLOAD, SB_COPY_DOWNLOAD, SB_COPY_WITHIN, SB_COPY_FILL, SB_COPY_KIND_END } SbCopyKind;

typedef struct {
    SbFrame frame;
    uint32_t kind;
    uint32_t addresses;      /* 1 if an upload was seen to begin with data that holds a device address */
    uint64_t to, from, size; /* an address on the host is 0 */
    uint64_t digest;         /* of what arrived */
} SbCopyFrame;

static_assert(sizeof(SbLogHeader) == 24 && sizeof(SbKernelFrame) == 40 && sizeof(SbLaunchFrame) == 72 &&
                  sizeof(SbReach) == 32 && sizeof(SbWrite) == 72 && sizeof(SbCopyFrame) == 48,
              "records that are stored must go on opening");

typedef enum { SB_TYPED_NOT, SB_TYPED_BY_SIGNATURE, SB_TYPED_BY_VALUES, SB_TYPED_END } SbTyping;

/* Memory that varied in the replay whose frame comes next. Followed by a digest per run, then a bit per element in
 * 64-bit words, set where it varied. */
typedef struct {
    SbFrame frame;
    SbPointerPlace place;
    SbTextId name;         /* of a variable or an allocation; for a node of a graph, its kernel's */
    uint32_t type, typing; /* SbType, SbTyping */
    uint32_t runs;
    uint64_t count;
    uint64_t nans, infinities, negative_zeros; /* in the first run */
    SbDerivedTolerance tolerance;
    SbTotals totals; /* against the first run */
} SbOutputFrame;

/* What became of the output whose frame comes next. It is kept up to date in place. */
typedef struct {
    SbFrame frame;
    uint16_t may_be_read;
    uint16_t is_gone;        /* it has been freed or overwritten */
    uint32_t launch_is_used; /* something that the launch wrote may have been read */
} SbWorkspaceFrame;

/* The program timed several configurations of the kernel. */
typedef struct {
    SbFrame frame;
    SbKernelId kernel;
    uint32_t unused;
} SbTunedFrame;

/* Followed by a digest per run, of the memory that the launch changed. */
typedef struct {
    SbFrame frame;
    SbKernelId kernel;
    SbTextId range, device;
    uint32_t arch; /* 90 for sm_90 */
    SbLaunchShape shape;
    uint32_t runs;
    uint64_t launch; /* among the kernel's, from 0 */
    uint64_t size;   /* of that memory */
} SbReplayFrame;

typedef struct {
    SbReplayFrame replay; /* `runs` ended well, and no digests follow */
    SbTextId message;
    uint32_t is_assert;
} SbFaultFrame;
