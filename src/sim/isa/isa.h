/* The one table of PTX instructions, and the meaning of those that only compute.
 * It knows nothing of memory, threads or scheduling: those rows name the part of the simulator that executes them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sim/memory_model.h"

typedef enum {
    SB_UNIT_COMPUTE, /* registers to registers, lane by lane: sb_form_decode */
    SB_UNIT_MATRIX,  /* mma, wmma, ldmatrix, stmatrix, movmatrix: isa/matrix.h */
    SB_UNIT_MOVE,    /* mov */
    SB_UNIT_ADDRESS, /* cvta, isspacep */
    SB_UNIT_RANK,    /* mapa, getctarank */
    SB_UNIT_LOAD,    /* ld, ldu */
    SB_UNIT_STORE,
    SB_UNIT_ATOMIC,  /* atom, red */
    SB_UNIT_COPY,    /* cp */
    SB_UNIT_FENCE,   /* fence, membar */
    SB_UNIT_BARRIER, /* bar, barrier */
    SB_UNIT_MBARRIER,
    SB_UNIT_TENSOR_MAP,
    SB_UNIT_TEXTURE, /* isa/texture.h */
    SB_UNIT_WGMMA,
    SB_UNIT_TCGEN05,
    SB_UNIT_REGISTERS, /* setmaxnreg */
    SB_UNIT_GRID_DEPENDENCY,
    SB_UNIT_LAUNCH_CONTROL,
    SB_UNIT_SHUFFLE,
    SB_UNIT_VOTE, /* vote, activemask, elect */
    SB_UNIT_MATCH,
    SB_UNIT_REDUX,
    SB_UNIT_BRANCH, /* bra, brx */
    SB_UNIT_CALL,
    SB_UNIT_RETURN,
    SB_UNIT_EXIT,
    SB_UNIT_TRAP,  /* trap, brkpt */
    SB_UNIT_STACK, /* alloca, stacksave, stackrestore */
    SB_UNIT_SLEEP, /* nanosleep */
    SB_UNIT_HINT,  /* no effect on results: prefetch, prefetchu, pmevent, createpolicy, ... */
} SbIsaUnit;

/* `mnemonic` is the whole word, "ld.global.f32". False if the simulator lacks the opcode. */
bool sb_opcode_unit(const char *mnemonic, SbIsaUnit *unit);

/* An operand's values for a whole warp are a row, aligned to 32 bytes: 32 uint64_t for a 64-bit operand, else 32
 * uint32_t. A predicate is 0 or 1. Above a narrower operand's bits, a source may hold anything; a destination gets the
 * value extended to 32 bits by its type's sign. */
typedef struct {
    uint8_t bits;  /* 1 for a predicate, 8, 16, 32 or 64 */
    bool is_float; /* f32 or f64: a literal is converted to it */
    bool is_signed;
} SbOperandType;

/* Which sources' undefinedness reaches the result. */
typedef enum {
    SB_FLOW_ALL,        /* any */
    SB_FLOW_SELECT,     /* selp, slct: the third, and whichever of the first two it picks */
    SB_FLOW_AND,        /* bit by bit, but a defined 0 hides the other */
    SB_FLOW_OR,         /* bit by bit, but a defined 1 hides the other */
    SB_FLOW_XOR,        /* bit by bit; also not */
    SB_FLOW_MOVES_BITS, /* shifts, prmt, bfe, bfi, integer cvt: executing it on masks of undefined bits, with the real
                           values for the sources in `control_sources`, gives the result's mask */
} SbFlow;

enum { SB_MOST_DESTINATIONS = 2, SB_MOST_SOURCES = 5 };

typedef struct SbForm SbForm;

/* Computes all 32 lanes, whatever they hold, and never traps. A destination may be the same row as a source. */
typedef void SbExecute(const SbForm *form, void *const *destinations, const void *const *sources);

typedef struct {
    const struct SbScalar *types[3]; /* in the order written */
    uint32_t flags;
    uint8_t rounding, choice, combination;
    SbExecute *inner;
} SbModifiers;

/* One decoded mnemonic. Plain data, which threads may share. */
struct SbForm {
    SbExecute *execute;
    uint8_t destination_count, source_count; /* setp always has two destinations; the second may be NULL */
    SbOperandType destinations[SB_MOST_DESTINATIONS], sources[SB_MOST_SOURCES];
    bool reads_carry, writes_carry; /* the carry flag is then one more row of 0 and 1, after the counted ones */
    SbFlow flow;
    uint8_t control_sources; /* one bit per source */
    /* If set, it is finer than `flow`: run on the sources' masks of undefined bits, it gives the result's. */
    SbExecute *spread;
    SbModifiers modifiers; /* for `execute` alone */
};

/* For SB_UNIT_COMPUTE. `source_count` tells apart forms that differ only in it. False if the form is not supported. */
bool sb_form_decode(const char *mnemonic, size_t source_count, SbForm *form);

/* The arithmetic of one atom or red, on one element (a packed pair counts as one). */
typedef struct {
    uint64_t (*apply)(uint64_t old, uint64_t b, uint64_t c);
    uint8_t size;  /* bytes */
    bool is_float; /* its rounding depends on the order */
    bool commutes; /* any order of such operations leaves the same value in memory */
} SbAtomicOp;

/* Ignores the mnemonic's order, scope, vector and cache qualifiers. `global` is where the address lies: f32 addition
 * flushes subnormals there, but not in shared memory. */
bool sb_atomic_decode(const char *mnemonic, bool global, SbAtomicOp *op);
