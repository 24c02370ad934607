/* Programs that nvcc builds for the tests. They are kept in the compile cache, which the builds of the suite share. */
#pragma once

/* Runs nvcc with those arguments, which spaces separate, in that folder of the source tree, unless the cache has the
 * result for these contents of the folder. The caller frees the program's path. */
char *built_program(const char *folder, const char *arguments);
