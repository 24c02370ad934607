/* A source's flags, from the compile_commands.json of its project (clang's "JSON Compilation Database"). */
#pragma once

#include "experiment/spec/compile_flags.h"
#include "experiment/spec/variant.h"

/* An experiment's `compile_commands`. Paths start at the current folder. */
typedef struct {
    SbFileSpec file;    /* or the folder that holds it */
    const char *like;   /* the file whose flags to take, in place of the source's; or NULL */
    const char *output; /* a part of the command's output path, which chooses among several; or NULL */
} SbCommandChoice;

/* A source that has no command of its own takes that of a file which includes it, or which it includes. Fails if there
 * is none, or if several differ. The result lives in `pool`; its first file is the compile_commands.json. */
const SbCompileFlags *sb_compile_commands_flags(SbPool *pool, const SbCommandChoice *choice, const char *source,
                                                GError **error);

/* Finds the nearest compile_commands.json that has flags for `source`: in its folder and those above it, and in their
 * build folders. If it has several commands that differ, `like` and `output` are set so as to choose the first.
 * False, and zeros, if there is none. What `choice` gets lives in `pool`. */
bool sb_compile_commands_find(SbPool *pool, const char *source, SbCommandChoice *choice);
