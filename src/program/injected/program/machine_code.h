/* What a cubin says of its kernels and variables. It is machine code, so closed-source kernels have one too. */
#pragma once

#include "program/injected/tracer.h"

enum {
    SB_HAZARD_PRINTS = 1 << 0,
    SB_HAZARD_HEAP = 1 << 1,     /* it calls malloc or free */
    SB_HAZARD_LAUNCHES = 1 << 2, /* it launches kernels or graphs */
    SB_HAZARD_SURFACES = 1 << 3, /* it writes to one */
};

typedef struct {
    const char *symbol;
    uint32_t code; /* model/log.h's SB_CODE_ flags */
    uint32_t hazards;
    uint64_t code_hash;
} SbKernelCode;

/* The texts lie in the image. The caller frees the lists' items. */
typedef struct {
    SB_LIST(SbKernelCode) kernels;
    SB_LIST(const char *) variables; /* that kernels could write */
} SbModuleCode;

/* Empty, if it is not a cubin. */
SbModuleCode sb_machine_code_scan(const void *image, size_t size);
