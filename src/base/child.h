/* A program that works for us. It has a process group of its own, so the terminal's Ctrl-C does not reach it, and we
 * decide when it ends. That whole group ends with this process, however that does.
 * The thread that starts a child must outlive it. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef struct {
    const char *const *argv;        /* the program is looked for on the PATH */
    const char *const *environment; /* NULL for ours */
    const char *folder;             /* NULL for ours */
    int input;                      /* a descriptor for its standard input; 0 for none */
    size_t most_out, most_err;      /* bytes to keep; with 0, it writes to our stream */
} SbProgram;

/* The start of what the child wrote to one of its streams. */
typedef struct {
    GString *text;
    uint64_t total;
    size_t limit;
    int fd; /* -1 once it is closed */
} SbCapture;

typedef struct {
    GPid pid;   /* 0 once it is stopped */
    int status; /* then, as from waitpid */
    SbCapture out, err;
} SbChild;

SbChild *sb_child_start(const SbProgram *program, GError **error);
/* Stops it first. */
void sb_child_free(SbChild *child);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SbChild, sb_child_free)

/* Waits a moment for the child to write, or for `fd` (which may be -1) to be readable, and says whether that is.
 * Takes in what the child wrote. */
bool sb_child_poll(SbChild *child, int fd);
/* Polls until the child has ended by itself. False if `seconds` or an interrupt came first. */
bool sb_child_wait(SbChild *child, double seconds);
/* Kills what is left of its group, and sets `status`. */
void sb_child_stop(SbChild *child);
void sb_child_forget_output(SbChild *child);

/* "Killed", or "exit status 3". The caller frees it. */
char *sb_child_ending(const SbChild *child);
