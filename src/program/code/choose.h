/* Which part of an image a simulated device uses. */
#pragma once

#include "base/pool.h"
#include "model/code.h"

typedef struct {
    GBytes *ptx;        /* the best that the device can run, followed by a NUL; NULL if there is none */
    const char *no_ptx; /* then why, and the way out */
    unsigned rank;      /* of the PTX's target: the higher, the newer */
    SbCode cubin;       /* described: the device's own, or without PTX any other; its image is NULL if there is none */
    bool is_device_runtime; /* libcudadevrt, of which nothing is used */
} SbChosenCode;

/* All of it lives in `pool`. */
bool sb_choose_code(SbPool *pool, GBytes *image, unsigned arch, SbChosenCode *chosen, GError **error);
/* The fatbin's cubin for the target of the PTX that the device runs, or else its cubin for the device. It lives in
 * `pool`; NULL if there is neither. */
GBytes *sb_choose_cubin(SbPool *pool, GBytes *image, unsigned arch);
