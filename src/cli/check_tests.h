/* `check --per-test`: the program is a test runner, which asks for a verdict after each test. */
#pragma once

#include "commands.h"
#include "run/checking/checking.h"

/* Runs it. The status is the runner's own, unless that passed and something was found after its last question. */
int sb_check_tests(SbPool *pool, const SbCheckRequest *request, GError **error);
