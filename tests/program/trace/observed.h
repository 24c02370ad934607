/* The tests of what capture.sh observes. They are run on its stored output in CI, and on fresh output on a GPU. */
#pragma once

#include "support/command.h"

/* The folder that it wrote. */
extern const char *captured;

void add_replay_tests(void);
void add_record_tests(void);

/* Judges a scene's logs anew, in `pool`. */
const SbResult *scene_result(SbPool *pool, const char *scene);
/* By its short name. Fails the test if there is none. */
const SbVariantResult *kernel_named(const SbResult *result, const char *name);
/* Runs `samebits diff` on two of the records. */
Command *diff_records(const char *first, const char *second);
