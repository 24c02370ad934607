/* Every form in which the runtime describes a copy, as the driver's one general form. */
#pragma once

#include "entry.h"

/* One end of a copy: an array, a variable, or else `pointer`. */
typedef struct {
    cudaArray_const_t array;
    const void *pointer; /* or the variable's symbol */
    bool is_symbol;
    size_t x, y, z; /* x in bytes */
    size_t pitch, rows;
} SbCopyEnd;

#define SB_AT_POINTER(start) ((SbCopyEnd){.pointer = (start)})
#define SB_AT_ROWS(start, row_pitch) ((SbCopyEnd){.pointer = (start), .pitch = (row_pitch)})
#define SB_AT_ARRAY(handle, left, top) ((SbCopyEnd){.array = (handle), .x = (left), .y = (top)})
#define SB_AT_SYMBOL(symbol, offset) ((SbCopyEnd){.pointer = (symbol), .is_symbol = true, .x = (offset)})

/* A copy for the driver, unless `status` says why there is none. */
typedef struct {
    int status;
    CUDA_MEMCPY3D box;
} SbCopyParams;

/* Widths are in bytes. */
SbCopyParams sb_runtime_copy_1d(SbCopyEnd to, SbCopyEnd from, size_t width, enum cudaMemcpyKind kind);
SbCopyParams sb_runtime_copy_2d(SbCopyEnd to, SbCopyEnd from, size_t width, size_t height, enum cudaMemcpyKind kind);
SbCopyParams sb_runtime_copy_3d(const struct cudaMemcpy3DParms *params);
/* The inverse of the last. */
int sb_runtime_describe_copy(const CUDA_MEMCPY3D *box, struct cudaMemcpy3DParms *params);
