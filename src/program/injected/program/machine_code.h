/* What a cubin says of its kernels and variables. It is machine code, so closed-source kernels have one too. */
#pragma once

#include "program/injected/tracer.h"

enum {
    SB_HAZARD_PRINTS = 1 << 0,
    SB_HAZARD_HEAP = 1 << 1,     /* it calls malloc or free */
    SB_HAZARD_LAUNCHES = 1 << 2, /* it launches kernels or graphs */
    SB_HAZARD_SURFACES = 1 << 3, /* it writes to one */
    SB_HAZARD_POLLS = 1 << 4,    /* it has a strong load or an atomic with a result, and so may wait for others */
};

/* What one instruction is. */
enum {
    SB_IS_STRONG = 1 << 0,         /* a volatile, relaxed, acquiring or releasing access to global memory */
    SB_IS_POLL = 1 << 1,           /* as SB_HAZARD_POLLS says */
    SB_IS_ORDERED_UPDATE = 1 << 2, /* an atomic whose effect depends on who came first */
    SB_IS_FENCE = 1 << 3,          /* or an operation on an mbarrier or a cluster's barrier */
    SB_IS_BRANCH = 1 << 4,         /* or a call, or a block's barrier */
    SB_IS_TEXTURE_READ = 1 << 5,   /* of a surface too */
    SB_IS_SURFACE_WRITE = 1 << 6,
    SB_IS_TENSOR_READ = 1 << 7, /* through a tensor map, or of a multicast address */
    SB_IS_TENSOR_WRITE = 1 << 8,
    SB_IS_BULK_COPY = 1 << 9,
    SB_IS_DEPENDENCY_WAIT = 1 << 10,
    SB_IS_DEPENDENCY_TRIGGER = 1 << 11,
};

/* `arch` is 90 for sm_90. */
uint32_t sb_instruction_traits(const void *instruction, unsigned arch);
/* Whether some threads may pass it by. */
bool sb_instruction_is_predicated(const void *instruction);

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
