/* Device code as a program hands it over: PTX, cubins and fatbins, and what cuLinkComplete makes of several. */
#pragma once

#include "program/standin/driver/object.h"

/* The payload of SB_ASK_LOAD_MODULE. The holder frees `bytes`. */
typedef struct {
    char *bytes;
    size_t size;
} SbCuImages;

/* Takes nvcc's wrapper of a fatbin too. */
CUresult sb_cu_images_add(SbCuImages *images, const void *image);
CUresult sb_cu_images_add_file(SbCuImages *images, const char *path);

/* Nothing is compiled, so the logs are empty, and the options that tune the code change nothing. */
CUresult sb_cu_apply_jit_options(unsigned count, const CUjit_option *options, void **values);
