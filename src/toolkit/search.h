/* Finds NVIDIA's programs and libraries, in a CUDA Toolkit or among Python's packages. docs/setup.md gives the order.
 * The caller frees every result, and every path is absolute. */
#pragma once

#include <glib.h>

/* NULL if no toolkit has the program, and it is not on PATH. */
char *sb_toolkit_program(const char *name);

/* Every copy of the library, best first. `name` is as for -l, such as "nvrtc". */
GStrv sb_toolkit_libraries(const char *name);
