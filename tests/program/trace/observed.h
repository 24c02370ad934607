/* The tests of what capture.sh observes. They are run on its stored output, and on fresh output from a GPU and from the
 * simulator. */
#pragma once

#include "support/command.h"

/* The folder that it wrote. */
extern const char *captured;

/* The programs' sizes, which are those for a GPU unless a test sets them. */
typedef struct {
    bool is_simulated; /* then the scenes leave out IPC and cuLaunchGrid */
    int runs, bins, steps, faulty_step, thread_launches;
} Scale;
extern Scale scale;

void add_replay_tests(void);
void add_record_tests(void);

/* Runs capture.sh, which writes `captured`. */
void capture(const char *part);
/* The text of the file NAME.ENDING there, in `pool`. */
const char *captured_text(SbPool *pool, const char *name, const char *ending);
void expect_as_untraced(const char *name);
/* Judges a scene's logs anew, in `pool`. */
const SbResult *scene_result(SbPool *pool, const char *scene);
/* By its short name. Fails the test if there is none. */
const SbVariantResult *kernel_named(const SbResult *result, const char *name);
/* Runs `samebits diff` on two of the records. */
Command *diff_records(const char *first, const char *second);

/* Its report is not among the stored output. */
void a_command_is_repeated_until_a_run_differs(void);
