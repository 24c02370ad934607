/* Makes one module for a simulated device from the images that a program hands to the driver. */
#pragma once

#include "base/pool.h"
#include "model/code.h"

/* Each image is PTX text, a cubin or a fatbin; several are the objects of separate compilation, and are linked. `arch`
 * is the device's compute capability, 90 for 9.0. The result lives in `pool`, borrows nothing, and holds its PTX
 * parsed, so that sb_image_new does not parse it again. An image without usable PTX is left out, and so is
 * libcudadevrt; calls into them stay undefined.
 *
 * If no image has PTX that the device can run, the result is not `is_ptx`, its kernels and variables are those of the
 * machine code, and `*no_ptx` is a clause that gives the reason and the way out; otherwise `*no_ptx` is NULL. A damaged
 * image, and PTX that does not parse or link, are errors. */
const SbCode *sb_program_code_load(SbPool *pool, GBytes *const *images, size_t count, unsigned arch,
                                   const char **no_ptx, GError **error);

/* The code's `path`, which stands as the file of an instruction that has no source line. */
extern const char sb_program_ptx_path[];
