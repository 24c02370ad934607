/* What the parser of expressions hands to their evaluator. */
#pragma once

#include "experiment/spec/value.h"

typedef enum {
    SB_OP_NUMBER,
    SB_OP_NAME,
    SB_OP_INDEX,
    SB_OP_UNIFORM,
    SB_OP_NORMAL,

    SB_OP_NEGATE,
    SB_OP_INVERT,
    SB_OP_NOT,
    SB_OP_ABS,
    SB_OP_ROUNDING, /* `function`, giving an integer */
    SB_OP_FUNCTION,

    SB_OP_AND,
    SB_OP_OR,
    SB_OP_CHOOSE, /* condition, then, else */

    SB_OP_ADD,
    SB_OP_SUBTRACT,
    SB_OP_MULTIPLY,
    SB_OP_DIVIDE,
    SB_OP_FLOOR_DIVIDE,
    SB_OP_MODULO,
    SB_OP_POWER,
    SB_OP_BIT_AND,
    SB_OP_BIT_OR,
    SB_OP_BIT_XOR,
    SB_OP_SHIFT_LEFT,
    SB_OP_SHIFT_RIGHT,
    SB_OP_MIN,
    SB_OP_MAX,
    SB_OP_COMPARE, /* left, right, and what continues a chain such as a < b < c */
} SbExprOp;

/* A comparison is the set of outcomes that make it true. */
enum { SB_LESS = 1, SB_EQUAL = 2, SB_GREATER = 4, SB_UNORDERED = 8 };

enum { SB_NO_TERM = -1 };

typedef struct SbTerm {
    SbExprOp op;
    int operands[3]; /* indices of earlier terms, or SB_NO_TERM */
    union {
        SbValue number;
        const char *name;
        double (*function)(double);
        int outcomes;
    };
} SbTerm;
