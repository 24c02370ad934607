/* What `samebits run` must do on either backend. */
#pragma once

#include "support/command.h"

/* Registers the tests, which then use the backend of that name. */
void add_behaviour_tests(const char *name);

/* Runs an experiment on kernels.cu that has the param n, an input x and an output y, and then `rest`.
 * `option` may be NULL. */
Command *run_kernels(const char *rest, const char *option);
/* Writes that experiment. */
const char *write_experiment(Scratch *scratch, const char *rest);

/* Ctrl-C during the second of two variants, whose kernel takes `slow_steps`. */
void check_interrupt(const char *slow_steps);
