/* What a kernel does with its parameters. PTX may declare an address, a float and an integer alike, as plain bits. */
#pragma once

#include "base/types.h"
#include "ptx/ptx.h"

typedef struct {
    bool is_used, is_address, is_float;
    /* Of the memory that it points to. An address that cannot be followed is taken as both read and written. */
    bool is_read, is_written;
    bool is_updated, holds_integers; /* by atomics */
    /* The mnemonic of an instruction that takes it as a tensor map, a texture or a surface; or NULL. */
    const char *descriptor_use;
} SbParamUsage;

SbParamUsage sb_param_usage(const SbPtxFunction *kernel, size_t param);

/* One element that a kernel loads from a fixed place in a parameter. */
typedef struct {
    uint64_t offset;
    SbType type; /* plain bits, as in ld.param.b32, count as unsigned */
    const SbPtxOperand *target;
} SbParamLoad;

typedef struct {
    SbParamLoad *items;
    size_t count;
    bool has_others; /* it may read more, as with an index into an array, or through a pointer to the parameter */
} SbParamLoads;

/* They live in `pool`. */
SbParamLoads sb_param_loads(SbPool *pool, const SbPtxFunction *kernel, size_t param);
/* Of those bytes of a struct. False if the code does not tell. */
bool sb_field_usage(const SbPtxFunction *kernel, size_t param, uint32_t offset, uint32_t size, SbParamUsage *usage);
