/* What the monitor, in a process that runs on a real GPU, tells the server beyond device_protocol.h. Its operations
 * have run already, so each comes with the bytes that it touched. It needs only libc. */
#pragma once

#include "model/device_protocol.h"

#define SB_MONITOR_SOCKET_VARIABLE "SAMEBITS_MONITOR_SOCKET"

/* By default the monitor rests once this many operations in a row have been like earlier ones. */
enum { SB_QUIET_OPERATIONS = 1000 };

/* Instructions of a kernel, by their index from 1; zeros if they are not known. */
typedef struct {
    uint16_t first, last;
} SbInstructionSpan;

/* The payload of every operation is an array of these. */
typedef struct {
    uint64_t start, end;
    SbInstructionSpan instructions;
    bool writes, atomic, early;
    bool is_flag; /* the access may be a signal, or a wait for one */
} SbMonitoredTouch;

/* The payload of SB_ASK_ADD_KERNEL. Its symbol, its demangled name and the library that launched it follow, each with
 * its NUL. */
typedef struct {
    SbHandle cubin; /* an image, if that has lines */
    uint32_t arch;
    char device[128];
} SbMonitoredKernelFacts;

typedef enum {
    /* The text says why `count` launches were not checked in full, and completes "because". */
    SB_SEEN_SKIPPED,
    SB_SEEN_RESTING,    /* `count` launches ran unseen: for the text's reason, or else since the monitor rested */
    SB_SEEN_UNREPLAYED, /* the text says why a launch could not be replayed */
    SB_SEEN_UNCAPTURED, /* or captured */
    /* The launch was checked for races within it. A text says what of that was left out. */
    SB_SEEN_RACE_CHECK,
    SB_SEEN_RACING_PAIR,
    SB_SEEN_UNDEFINED_READ,
    SB_SEEN_OVERRUN,
    SB_SEEN_FAULT, /* the text is the driver's */
} SbObservationKind;

typedef enum {
    SB_PAIR_IS_UNORDERED, /* the code has nothing that could order it */
    SB_PAIR_IS_CONFIRMED, /* by replays whose results differ */
    SB_PAIR_IS_UNCONFIRMED,
    SB_PAIR_STORES_SAME_VALUE,
} SbPairStanding;

typedef enum {
    SB_UNDEFINED_IS_DOWNLOADED, /* by the copy at `other_stack` */
    SB_UNDEFINED_DECIDES_ADDRESS,
    SB_UNDEFINED_STOPS_KERNEL, /* with poison it faults, or does not end */
    SB_UNDEFINED_IS_LOST,      /* it changes outputs, which could not be followed further */
    SB_UNDEFINED_IS_UNTESTED,  /* the launch could not be replayed */
} SbUndefinedFate;

/* The payload of SB_ASK_OBSERVE, about the kernel `id` as it was launched at `stack`. A text follows, with its NUL. */
typedef struct {
    SbObservationKind kind;
    uint64_t count, address;
    union {
        struct {
            SbPairStanding standing;
            bool is_shared, is_across_blocks, may_be_fenced;
            bool writes[2];
            uint16_t instructions[2];
            uint32_t blocks[2], threads[2];
        } pair;
        struct {
            SbUndefinedFate fate;
            SbInstructionSpan instructions;
            SbHandle allocation_stack, other_stack;
        } undefined;
        struct {
            uint64_t allocation_end;
            SbInstructionSpan instructions;
        } overrun;
        bool is_assert;
    };
} SbObservation;

/* In the payload of SB_ASK_HAND_OVER. Its contents before the launch follow; then those after it, if it is captured;
 * then a variable's symbol. */
typedef struct {
    uint64_t address, size;
    uint64_t written_start, written_end; /* offsets; equal if the launch wrote nothing */
    uint32_t symbol_size;                /* with its NUL; 0 unless it is a variable */
    bool is_touched, has_gaps;
} SbHandedMemory;

typedef struct {
    uint32_t param_offset;
    SbTensorMap map;
    uint64_t address;
} SbHandedMap;

/* Starts that payload. The parameters, the maps and the memories follow, in this order. The parameters have no padding
 * between them, since ptxas aligns a tensor map otherwise than PTX does. */
typedef struct {
    SbHandle ptx, cubin; /* images; the first may be 0 */
    uint32_t params_size, map_count, memory_count;
    bool simulates, captures;
    bool varies, has_defect, uses_maps;
} SbHandedLaunch;

/* The reply's value. */
enum { SB_HANDED_IS_SIMULATED = 1 << 0, SB_HANDED_IS_CAPTURED = 1 << 1 };
