/* What `check` must find in scenes/scenes.cu with the monitor, on a GPU and on the simulator alike. */
#pragma once

#include "support/command.h"

#define SCENES_FOLDER "tests/program/monitor/scenes"

/* Runs `samebits check --backend gpu` with the options, which end in NULL, and then the scene. `has_ptx` says whether
 * the program is to come with any. The command's result is set. */
typedef Command *SceneRunner(const char *const *options, const char *scene, bool is_repaired, bool has_ptx);

/* `launches_overlap` if a dependent launch starts while the one before it runs. */
void add_monitor_tests(SceneRunner *runner, bool launches_overlap);
/* For a runner: `argv` gets `samebits check` and its options, and `finish` reads the result into the command. */
GStrv monitor_argv(Scratch *scratch, const char *const *options, const char *program, const char *scene,
                   bool is_repaired);
Command *with_result(Command *command, Scratch *scratch);
/* A line of 0 is any. NULL if there is no such finding. */
const SbFinding *find_at_lines(const Command *run, SbCause cause, bool is_note, const char *file, int first,
                               int second);
