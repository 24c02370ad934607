/* What a kernel does with its parameters. PTX may declare an address, a float and an integer alike, as plain bits. */
#pragma once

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
