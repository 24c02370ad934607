/* Infers the type of the elements that varied, from the kernel's signature or from the values. */
#pragma once

#include "model/log.h"

/* Eight bytes, counted from the start of the output, in which a run differs from the first. */
typedef struct {
    uint64_t got, want;
} SbWordPair;

typedef struct {
    const char *signature; /* demangled; may be NULL */
    size_t argument;       /* SB_NO_ARGUMENT unless the output's pointer is a whole argument */
    const SbWordPair *pairs;
    size_t pair_count;
    uint64_t size; /* up to the last byte that changed */
} SbTypeEvidence;

/* With SB_TYPED_NOT, the type is u8. */
SbTyping sb_infer_type(SbTypeEvidence evidence, SbType *type);
