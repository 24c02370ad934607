/* Ctrl-C and SIGTERM ask long work to stop early, so that what has finished is kept. A second one kills. */
#pragma once

#include <stdbool.h>

/* Call it before there are other threads, since they must inherit its signal mask. It starts one. */
void sb_interrupt_install(void);
bool sb_interrupted(void);
