/* The program in program/, which makes the runtime API's calls by family, and what it should print. */
#pragma once

#include "support/command.h"

/* Compiles it, unless the cache has it. The path lasts as long as the process. */
const char *calls_program(void);
/* Adds a test for each family that expected.txt has. It gets the family's name. */
void add_family_tests(GTestDataFunc test);
/* The caller frees it. */
char *expected_output(const char *family);
