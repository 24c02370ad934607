/* The program in scenes/, which plays the scene that its argument names. */
#pragma once

#include "support/project.h"

/* The path lasts as long as the process. */
const char *scenes_program(void);
/* Checks the scene with those options, asserts the exit status, and leaves the result in r.json. */
const Command *check_scene(Project *project, int status, const char *options, const char *scene);
