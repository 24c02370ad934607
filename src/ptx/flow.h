/* A function's data flow, for the analyses that the simulator and the rewriter share. Callees are inlined, and
 * parameters and spilled variables become values like registers, so unoptimised code, in which even atomicCAS is a
 * call, looks like optimised code. It needs only the syntax of an instruction, so it covers those that the simulator
 * lacks. */
#pragma once

#include "ptx/ptx.h"

/* A register, a literal, a variable's address or a slot of a frame, numbered from 1. 0 is none. */
typedef uint32_t SbPtxValue;

typedef enum {
    SB_NODE_COMPUTE, /* and whatever is none of the others */
    SB_NODE_MOVE,    /* one value, unchanged but for its width or its state space */
    SB_NODE_LOAD,
    SB_NODE_STORE,
    SB_NODE_ATOMIC,
    SB_NODE_BRANCH,
    SB_NODE_BRANCH_TABLE,
    SB_NODE_CALL, /* one that was not inlined */
    SB_NODE_EXIT,
} SbPtxNodeKind;

typedef struct {
    SbPtxNodeKind kind;
    const SbPtxFunction *function;
    const SbPtxInstruction *instruction;
    SbPtxValue *results, *sources; /* the sources include the bases of addresses */
    size_t result_count, source_count;
    SbPtxValue guard;
    SbPtxValue address; /* the base of its first address */
    uint64_t offset;
    uint32_t target; /* a branch's node */
    SbSpace space;
    SbStrength strength;
    bool may_be_aliased; /* a move from a slot that could also be written through a pointer */
} SbPtxNode;

typedef struct {
    SbPtxNode *nodes;
    size_t node_count;
    const SbPtxVariable **variables; /* by value: the variable whose address it is; else NULL */
    size_t value_count;
    SbPtxValue zero; /* the literal, of any type */
} SbPtxFlow;

typedef struct {
    SbPtxFlow *items;
    size_t count;
} SbPtxFlows;

/* The kernel's flow, and then one for each function that it may call without that being inlined. They live in `pool`.
 */
SbPtxFlows sb_ptx_flows(SbPool *pool, const SbPtxModule *module, const SbPtxFunction *kernel);

/* Whether it reads memory that other threads can write. */
static inline bool sb_node_reads_others(const SbPtxNode *node)
{
    return (node->kind == SB_NODE_LOAD || node->kind == SB_NODE_ATOMIC) && node->space <= SB_SPACE_SHARED;
}
