/* The programs that call the driver API. Each family of calls has one, and a file with what it must print. */
#pragma once

#include "support/command.h"

/* The caller frees it. Ends the test program as skipped if the programs were not built. */
char *driver_program(const char *name);
void assert_prints_expected(const Command *command, const char *family);
/* The test's data is the family's name. */
void add_family_tests(GTestDataFunc test);
