/* Folders of model-labelled cases. */
#pragma once

#include <stddef.h>

/* Asserts that every variant gets its verdict and cause, with one of its lines, and that no other is called a defect.
 */
void check_cases(const char *folder, size_t variant_count, const char *backend);
