/* The names that expressions see in one cell, and what is evaluated with them. */
#pragma once

#include "experiment/plan/request.h"
#include "model/device.h"
#include "model/job.h"

/* Params are evaluated when first used, so the matrix can use those that need no block, and a cell that `where`
 * skips need not have values for the rest. */
typedef struct {
    SbScope base;
    SbPool *pool;
    const SbVariant *variant;
    const SbDevice *device;
    SbNamedExprs params; /* with the simulator's and the command line's values */
    struct SbParamState *states;
    const struct SbSweptParam *swept; /* in the order of `sweep` */
    SbSweep sweep;                    /* outside a cell, only its names count */
    SbDim block;                      /* zeros outside a cell */
    int arch;                         /* 0 outside `where` */
    const char *pointer;              /* the buffer that counts as 0, so that `x + 4` gives its offset */
    bool in_define;
    bool reduced; /* a param has its `sim` value */
    GError **error;
} SbCellScope;

/* A scope like `outer`, for a cell with that block. */
SbCellScope sb_scope_for_block(const SbCellScope *outer, SbDim block);

bool sb_scope_eval(SbCellScope *scope, const SbExpr *expr, SbValue *value);
bool sb_scope_param(SbCellScope *scope, size_t index, SbValue *value);
/* Whether it, or a param in it, is written with a decimal point. Call it after evaluating `expr`. */
bool sb_scope_is_decimal(const SbCellScope *scope, const SbExpr *expr);

/* These leave the result as it was if `expr` is NULL. `what` names the value in a message. */
bool sb_scope_count(SbCellScope *scope, const SbExpr *expr, const char *what, uint64_t least, uint64_t most,
                    uint64_t *count);
bool sb_scope_amount(SbCellScope *scope, const SbExpr *expr, const char *what, double *amount);

bool sb_scope_block(SbCellScope *scope, const SbDimSpec *spec, SbDim *block);
const char *sb_scope_fill_in(SbCellScope *scope, const SbTemplate *text);
/* Its index among the variant's, or -1. */
int sb_scope_buffer(const SbCellScope *scope, const char *name);

bool sb_plan_buffers(SbCellScope *scope, SbCell *cell);
/* Once the buffers have their sizes and their compared parts. */
bool sb_plan_held_pointers(SbCellScope *scope, SbCell *cell);
/* Sets the argument's buffer and offset from `x` or `x + 4`. */
bool sb_plan_pointer(SbCellScope *scope, const SbExpr *expr, const SbCell *cell, SbArgument *argument);
/* Whether the buffer holds `size` bytes from there on. */
bool sb_plan_extent(SbCellScope *scope, const SbArgument *argument, const char *what, uint64_t size,
                    const SbCell *cell);
bool sb_plan_tensor_map(SbCellScope *scope, const SbTensorMapSpec *spec, const SbCell *cell, SbArgument *argument);
bool sb_plan_texture(SbCellScope *scope, const SbTextureSpec *spec, const SbCell *cell, SbArgument *argument);
bool sb_plan_steps(SbCellScope *scope, const SbStepSpecs *specs, const SbCell *cell, SbCellSteps *steps);
bool sb_plan_launches(SbCellScope *scope, const SbLaunchSpecs *specs, const SbCell *cell, SbLaunch **launches,
                      size_t *count);
