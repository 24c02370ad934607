/* The model-labelled cases under tests/cases. */
#pragma once

/* Asserts that every variant gets its verdict and cause, with one of its lines, and that no other is called a defect.
 */
void check_cases(const char *backend);
