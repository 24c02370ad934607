/* Runs the samebits program as a user would. */
#pragma once

#include "model/result.h"
#include "support/files.h"

enum { EXIT_SKIPPED = 77, KILLED = -1 };

typedef struct {
    SbPool *pool;
    int status;
    const char *out, *err;
    const SbResult *result; /* what `run` stored; else NULL */
} Command;

/* SAMEBITS_PROGRAM names it when the tests run on another machine. */
const char *program_path(void);

/* The arguments end with NULL. `run` also gets --json. */
Command *command_run(const char *first, ...) G_GNUC_NULL_TERMINATED;
/* Any program. */
Command *command_spawn(char **argv);
void command_free(Command *command);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Command, command_free)

/* Fails the test if `condition` has not come true after some 50 seconds. */
#define AWAIT(condition)                                     \
    for (int naps = 0; !(condition); naps++, g_usleep(5000)) \
        if (naps == 10000)                                   \
    g_error("waited in vain for %s", #condition)

/* The exit status of a child, or KILLED. */
int await_exit(GPid pid);

/* These fail the test, showing what the command printed, when there is no such thing. */
void assert_status(const Command *command, int status);
const SbVariantResult *assert_verdict(const Command *command, const char *name, const char *verdict, const char *cause);
/* `line` 0 is any, or none. */
const SbFinding *assert_finding(const Command *command, const SbVariantResult *variant, const char *cause, int line);

/* Ends the test program as skipped where there is no GPU. One that is present but unusable is a failure. */
void skip_without_gpu(void);

#define ADD_TEST(function) g_test_add_func("/" #function, function)
