/* A run to which things happen. It is of the project's sum.yaml, whose `reverse` has lost its barrier, and writes
 * disk/r.json. Its cache is disk/cache and its TMPDIR disk/tmp. `--backend gpu` gets the idle driver. */
#pragma once

#include "base/reaper.h"
#include "support/project.h"

#define RESULT "disk/r.json"

Project *victim_project(void);

/* The NAME=VALUE that gives a process the idle driver. */
const char *idle_driver_setting(Project *project);
/* `settings` are NAME=VALUE words for the environment. */
const char *victim_line(Project *project, const char *settings, const char *options);
/* An undisturbed run, with the exit status 1 that the race earns it. */
const SbResult *victim_run(Project *project, const char *options);

/* A living process that the project's runs started, with `argument` among its arguments unless that is NULL; else 0. */
GPid find_process(Project *project, const char *argument);

/* The run left no process and no temporary file. */
void assert_nothing_left(Project *project);
/* What a run stored is whole, and gives no verdict that `clean` lacks. Returns whether it gives them all; if not, it
 * says that it is incomplete. */
bool assert_no_wrong_verdict(Project *project, const SbResult *clean);
/* The same for a run that ended by itself, whose exit status must tell which it was. */
bool assert_honest_ending(Project *project, const SbResult *clean, int status);
