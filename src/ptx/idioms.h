/* What a kernel's memory accesses are for, where the race rules, the scheduler or the rewriter depend on it. An access
 * in a function that is called from several places has the idioms of them all. */
#pragma once

#include "ptx/flow.h"

typedef struct {
    bool result_is_used; /* of an atomic; nvcc writes `atom` even when the old value is thrown away */
    bool is_tested;      /* it is volatile or atomic, and its value decides a branch */
    bool polls;          /* it is volatile or atomic, and a loop waits for its value */
    bool is_indirect;    /* its address derives from something that was loaded */
    bool seeds_swap;     /* its value is the first guess of a compare-and-swap loop */
    bool accumulates;    /* it stores a floating-point sum of what the location held */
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
