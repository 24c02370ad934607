/* The manual's pages. */
#pragma once

#include "base/pool.h"

/* Adds a test for README.md and for each docs/NAME.md, which gets the page's path. */
void add_page_tests(GTestDataFunc test);

/* The matches, up to a NULL, in `pool`. Each is its whole text, then that of each group. */
char ***find_all(SbPool *pool, const char *pattern, const char *text);
