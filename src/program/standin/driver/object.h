/* What a program holds handles to. A handle is a number that is never used again, so a stale one finds nothing. */
#pragma once

#include "program/standin/driver/call.h"
#include "program/standin/driver/vector.h"

typedef struct {
    size_t size;
    CUresult invalid;            /* what a call returns for a handle that is not of this kind */
    void (*clear)(void *object); /* may be NULL */
} SbCuKind;

typedef struct SbCuContext SbCuContext;

/* The first member of each. */
typedef struct {
    void *handle;
    const SbCuKind *kind;
    SbCuContext *context; /* that it is destroyed with; may be NULL */
} SbCuObject;

/* Zeroed but for its first member. */
void *sb_cu_new(const SbCuKind *kind, SbCuContext *context);
void *sb_cu_find(const SbCuKind *kind, const void *handle);
void sb_cu_destroy(void *object);
/* The newest first. */
void sb_cu_destroy_all_in(const SbCuContext *context);

/* Declares `Type *name`, or fails the call. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FIND(Type, name, kind, handle)        \
    Type *name = sb_cu_find(&(kind), handle); \
    REQUIRE_ELSE(name, (kind).invalid)
// NOLINTEND(bugprone-macro-parentheses)
