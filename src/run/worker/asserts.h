/* The driver tells of a failed device assert only by printing it, once per thread. */
#pragma once

#include "model/finding.h"

/* Gives the `assert` among `findings` its site, thread and condition from what the worker wrote to standard error. */
void sb_asserts_describe(SbPool *pool, const char *printed, SbFindings *findings);
