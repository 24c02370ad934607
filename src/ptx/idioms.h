/* What a kernel's memory accesses are for, where the race rules, the scheduler or the rewriter depend on it. An access
 * in a function that is called from several places has the idioms of them all. */
#pragma once

#include "ptx/flow.h"

typedef struct {
    bool result_is_used;   /* of an atomic; nvcc writes `atom` even when the old value is thrown away */
    bool is_tested;        /* it is volatile or atomic, and its value decides a branch */
    bool polls;            /* it is volatile or atomic, and its value decides whether a loop goes on */
    bool waits;            /* that loop can read the same location again and again, so the location is a flag */
    bool acquires_if_set;  /* it is tested, and a fence follows: a flag that is looked at only once */
    bool learns_of_others; /* a wait or a ticket, by which a thread may conclude that others are done */
    bool fetches;          /* it is volatile or atomic, is no flag, and takes a value without contributing to it */
    bool replaces;         /* it is an exchange */
    bool is_indirect;      /* its address derives from something that was loaded */
    bool seeds_swap;       /* its value is the first guess of a compare-and-swap loop */
    bool accumulates;      /* it stores a floating-point sum of what the location held */
} SbIdioms;

/* The idioms of a kernel's instructions. */
typedef struct {
    SbPool *pool;
    const SbPtxModule *module;
    SbIdioms **functions; /* by function index, then by instruction; NULL until one is asked for */
} SbIdiomTable;

SbIdiomTable sb_idiom_table_new(SbPool *pool, const SbPtxModule *module);
SbIdioms *sb_idioms_of(SbIdiomTable *table, const SbPtxFunction *function, const SbPtxInstruction *instruction);

static inline SbIdioms *sb_node_idioms(SbIdiomTable *table, const SbPtxNode *node)
{
    return sb_idioms_of(table, node->function, node->instruction);
}
