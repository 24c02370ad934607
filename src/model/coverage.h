/* What the simulator's runs of a cell reached. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A line of the user's that accesses global or shared memory or synchronises, by itself or through what it calls. */
typedef struct {
    const char *file;
    int line;
    bool ran;
} SbLineCoverage;

typedef struct {
    SbLineCoverage *lines; /* all of the launched kernels', each once, by file and then by line */
    size_t line_count;
    bool wrote_output; /* some run wrote to an output buffer */
} SbRunCoverage;
