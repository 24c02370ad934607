/* What the runs reached: which lines ran on the simulator, and whether any output was written. */
#pragma once

#include "base/pool.h"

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

/* Of several runs, the last value that is true of any is true of them all. */
typedef enum {
    SB_OUTPUTS_UNKNOWN,
    SB_OUTPUTS_UNTOUCHED, /* no run wrote one; on a GPU, each still had its initial contents after every run */
    SB_OUTPUTS_WRITTEN,
    SB_OUTPUTS_COUNT,
} SbOutputUse;

extern const char *const sb_output_use_names[SB_OUTPUTS_COUNT];

/* An SbLineCoverage, as a result stores it. */
typedef struct {
    const char *file;
    int line;
    bool ran;
    const char *source; /* the line's text; filled in when the result is drawn up */
} SbSourceLine;

/* Over all runs of all cells of a variant. */
typedef struct {
    SbOutputUse outputs;
    SbSourceLine *lines; /* each once, by file and then by line */
    size_t line_count;
} SbVariantCoverage;

/* A line ran if it ran in either. Both copy what they add into `pool`, and the first ignores `wrote_output`. */
void sb_coverage_add_lines(SbPool *pool, SbVariantCoverage *coverage, const SbRunCoverage *run);
void sb_coverage_add(SbPool *pool, SbVariantCoverage *coverage, const SbVariantCoverage *other);
/* Sorts by file and then by line, and joins those that are the same line. Returns how many are left. */
size_t sb_source_lines_sort(SbSourceLine *lines, size_t count);
/* How many lines never ran. */
size_t sb_coverage_missed(const SbVariantCoverage *coverage);
