/* What a kernel needs of a device, and so how many of its blocks fit there. */
#pragma once

#include "program/standin/driver/module.h"

/* The attribute must exist. */
int sb_cu_function_attribute(const SbCuFunction *function, CUfunction_attribute attribute);
CUresult sb_cu_function_set(const SbKernelFormat *format, SbCuSettings *settings, CUfunction_attribute attribute,
                            int value);

/* 0 if not even one fits. */
uint32_t sb_cu_blocks_per_sm(const SbCuFunction *function, uint64_t threads, uint64_t dynamic_shared);
uint32_t sb_cu_most_cluster_blocks(const SbCuFunction *function);
