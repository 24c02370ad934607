/* A kernel's name and parameter types as its source has them, so far as they can be known. */
#pragma once

#include "base/demangle.h"
#include "experiment/compile/unit.h"
#include "experiment/compile/usage.h"

typedef enum { SB_PASSED_UNKNOWN, SB_PASSED_VALUE, SB_PASSED_POINTER } SbPassing;

typedef struct {
    const char *text; /* "const float *x", or what PTX tells */
    const char *name; /* NULL if unknown */
    SbPassing passing;
    bool is_const;  /* of what it points to */
    bool has_type;  /* it is, or points to, a number or a vector of them: not a struct, void or char */
    SbType type;    /* of one lane */
    unsigned lanes; /* 4 for float4 */
    bool is_bool;
} SbParamType;

typedef struct {
    const SbKernel *kernel;
    const SbDeclaration *declaration; /* NULL unless exactly one fits */
    SbParamType *params;              /* one for each of the kernel's */
    size_t hidden_count;              /* the unused pointers that Triton adds at the end */
    const struct SbLayout **layouts;  /* one for each parameter, once a launch has needed them; see layout.h */
} SbSignature;

/* `module` is `code`, parsed; NULL for machine code. */
SbSignature sb_signature(SbPool *pool, const SbUnit *unit, const SbCode *code, const SbPtxModule *module,
                         const SbKernel *kernel);

/* `text` is a type, or with `named` a declaration such as "const float *x". */
SbParamType sb_param_type(SbPool *pool, const char *text, bool named);
