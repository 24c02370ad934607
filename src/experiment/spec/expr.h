/* An expression from an experiment, such as `ceil(n / block)`. Immutable once parsed, so threads may share it. */
#pragma once

#include <gsl/gsl_rng.h>

#include "base/error.h"
#include "base/pool.h"
#include "experiment/spec/value.h"

typedef struct {
    const char *text;
    SbLocation at;
    struct SbTerm *terms; /* operands before their operator, so the last one is the whole */
    size_t term_count;
} SbExpr;

/* Gives names their values. `user` is the expression that asks. */
typedef struct SbScope {
    bool (*lookup)(struct SbScope *scope, const char *name, const SbExpr *user, SbValue *value, GError **error);
} SbScope;

/* What `i`, `uniform` and `normal` come from. */
typedef struct {
    uint64_t index;
    gsl_rng *generator;
} SbInitScope;

/* The result lives in `pool`. Copies `text`; borrows `at.file`. */
const SbExpr *sb_expr_parse(SbPool *pool, const char *text, SbLocation at, GError **error);
bool sb_expr_eval(const SbExpr *expr, SbScope *scope, SbValue *value, GError **error);

/* A copy for sb_expr_eval_element, with every other name looked up and what is constant worked out. */
const SbExpr *sb_expr_bind(SbPool *pool, const SbExpr *expr, SbScope *scope, GError **error);
/* Returns NULL, or what is wrong, such as "division by zero". */
const char *sb_expr_eval_element(const SbExpr *bound, const SbInitScope *element, SbValue *value);
/* Whether elements can differ. */
bool sb_expr_varies(const SbExpr *bound);
/* Two bound expressions with one key give the same elements from the same draws. The caller frees it. */
char *sb_expr_key(const SbExpr *bound);

/* The `x` of `x`, `x + a` or `x + a - b`, if the rest does not name it too; else NULL. */
const char *sb_expr_leading_name(const SbExpr *expr);
/* The names in it, in order; NULL after the last. Start with `*position` at 0. */
const char *sb_expr_next_name(const SbExpr *expr, size_t *position);
bool sb_expr_is_name(const char *text);
