/* What the tracer keeps in one CUDA context of the program's: its own kernels, and a way to wait for the device. */
#pragma once

#include "program/injected/device/arguments.h"
#include "program/injected/driver.h"
#include "program/injected/tracer.h"

typedef struct {
    CUdeviceptr address;
    uint64_t size, used, kept; /* a reset leaves the first `kept` bytes in use */
} SbScratchBlock;

typedef struct {
    SB_LIST(SbScratchBlock) blocks;
    size_t latest;        /* the block that was last taken from */
    uint64_t slack;       /* that the program can allocate before we must look at what is free */
    uint64_t reset_count; /* what was taken keeps its contents until this changes */
    uint64_t keep_count;  /* likewise, for what is kept */
} SbScratch;

/* Host memory that our kernels can use at `device`. It outlives the context. */
typedef struct {
    void *host;
    CUdeviceptr device;
    size_t size;
} SbPinned;

typedef struct SbContext {
    CUcontext handle;
    CUdevice device;
    _Atomic bool destroyed;
    bool uses_heap; /* a kernel has called malloc, whose memory we cannot see */
    bool ready, failed;

    /* Once it is ready. */
    char device_name[128];
    int arch, sm_count, reads_pageable;
    CUmodule module, comparing_module;
    CUfunction hash_spans, move_spans, summarize_before, summarize_after;
    CUstream stream;
    CUevent idle_event;
    bool stuck; /* `idle_event` did not come in time */
    SbScratch scratch;
    SbPinned spans, hashes, moves, arrived; /* for replay */
    struct SbRecorder *recorder;
    uint32_t active_stream; /* in a record, the stream that alone may have work, plus 1; or 0 */

    struct SbContext *_Atomic next;
} SbContext;

extern SbContext *_Atomic sb_contexts;
/* Streams that are being captured. While there is one, waiting for a context or allocating would break the capture. */
extern unsigned sb_capture_count;

/* NULL if the thread has none. */
SbContext *sb_context_current(void);
/* Needs no lock, since the driver may hold its own when it tells us. The handle may come back as a new context. */
void sb_context_mark_destroyed(CUcontext handle);

/* Sets its device's name, architecture and so on, which needs no wait. */
bool sb_context_describe(SbContext *context);

typedef enum { SB_IDLE, SB_STILL_BUSY, SB_CAPTURING, SB_FAULTED } SbIdleWait;

/* Waits, up to the settings' timeout, for all of the context's work; then makes the context ready if it is not. It
 * must be current. `fault` may be NULL. */
SbIdleWait sb_context_wait_idle(SbContext *context, CUresult *fault);
/* Why a launch is not checked, for anything but SB_IDLE. */
const char *sb_idle_wait_reason(SbIdleWait wait);

/* Our kernels take one struct. */
bool sb_context_launch(CUfunction kernel, CUstream stream, uint64_t blocks, unsigned threads, const void *argument);

/* Makes it hold at least `size` bytes; what it held may be lost. */
bool sb_pinned_fit(SbPinned *pinned, size_t size);
