/* Contexts, and each thread's stack of current ones. */
#pragma once

#include "program/standin/driver/object.h"

struct SbCuContext {
    SbCuObject object;
    CUdevice device;
    unsigned flags;
    bool is_primary, is_active;
    unsigned references; /* to a primary context, whose handle outlives them */
    uint64_t id;
    size_t limits[CU_LIMIT_MAX];
    CUfunc_cache cache_config;
    SbCuVector peers;   /* handles */
    SbCuVector streams; /* SbCuStream, which add and remove themselves */
};

extern const SbCuKind sb_cu_context_kind;

/* NULL stands for the current one. These two fail with the sticky error too. */
CUresult sb_cu_context_find(CUcontext handle, SbCuContext **context);
// NOLINTBEGIN(bugprone-macro-parentheses)
#define ENTER_CONTEXT(context) \
    ENTER();                   \
    SbCuContext *context;      \
    TRY(sb_cu_context_find(NULL, &(context)))
// NOLINTEND(bugprone-macro-parentheses)

/* Whether another context of its device has streams. */
bool sb_cu_context_shares_device(const SbCuContext *context);
