/* What the kernels of a cell do that decides how they may be disturbed, and what a change in their output then proves.
 */
#pragma once

#include "model/job.h"
#include "ptx/ptx.h"

enum { SB_MOST_SITES = 1024 };

typedef struct {
    const SbPtxModule *module;
    bool *reached; /* by function */

    /* The source lines that touch shared or global memory, or order such accesses. Those past the limit are not
     * delayed. */
    SbLocation *sites;
    size_t site_count;
    SbLocation *atomics; /* the lines of its atomics, floating-point ones first */
    size_t atomic_count, float_atomic_count;

    bool waits;             /* it may poll memory, so its blocks may depend on running in order, or all at once */
    bool sees_order;        /* it has a legal way to learn who came first: an atomic, a poll, a clock */
    bool keeps_block_ids;   /* it reads them in a way that cannot be redirected */
    bool has_clusters;      /* of several blocks, which can write each other's shared memory */
    bool has_async_proxy;   /* bulk copies or tensor cores access its shared memory */
    bool needs_whole_warps; /* it has Hopper's warp-wide instructions, which no lane may come to late */
    bool has_wgmma;
    bool moves_registers; /* with setmaxnreg */
} SbSurvey;

/* The survey lives in `pool`. */
bool sb_survey(SbPool *pool, const SbCell *cell, SbSurvey *survey, GError **error);
/* The index of the instruction's site, or -1 if it is not delayed. */
int sb_survey_site(const SbSurvey *survey, const SbPtxFunction *function, size_t instruction);
/* The first instruction after which the lanes of a warp never have to meet again; past the last if there is none. */
size_t sb_first_free_instruction(const SbPtxFunction *function);
/* Whether the operand is %ctaid.x, .y or .z; which letter, or 0. */
char sb_block_id_axis(const SbPtxOperand *operand);
