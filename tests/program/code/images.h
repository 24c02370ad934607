/* Images as a program hands them to the driver. All of them live in the pool. */
#pragma once

#include "program/code/load.h"

#define HEADER(target) ".version 8.0\n.target " target "\n.address_size 64\n"

GBytes *text_image(SbPool *pool, const char *ptx);
/* A fatbin of those texts, which end with NULL, as images of `kind`. */
GBytes *fatbin_image(SbPool *pool, unsigned kind, const char *const *texts);
/* What nvcc makes of the PTX with the options, which end with NULL. */
GBytes *compiled_image(SbPool *pool, const char *ptx, const char *const *options);

typedef struct {
    const SbCode *code;
    const char *no_ptx, *error;
} Loaded;

/* The images end with NULL. */
Loaded load_images(SbPool *pool, unsigned arch, GBytes *const *images);
#define LOAD(pool, arch, ...) load_images((pool), (arch), (GBytes *const[]){__VA_ARGS__, NULL})
#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
